// A run's results, fresh or read from a report, and what may be concluded from them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace barewave::tools::bench {

struct Machine {
  std::string gpu;
  std::string target;
  std::string pci_address;
  std::uint64_t compute_units = 0;
  std::uint64_t firmware = 0;
  std::string power_level;  ///< amdgpu's power_dpm_force_performance_level; may be empty.
  std::string kernel;
  std::string kfd;
  std::string cpu;
  std::string barewave;
};

struct Settings {
  static constexpr std::uint64_t most_rounds = 200;
  static constexpr std::uint64_t most_samples = 10'000;

  std::uint64_t rounds = 0;
  std::uint64_t samples = 0;   ///< In each round.
  std::uint64_t launches = 0;  ///< In each sample, but for a round trip.
};

/// The path that the others are measured against.
inline constexpr std::string_view baseline_path = "aql";

struct RowName {
  std::string test;
  std::string wait;
  std::string path;
  std::string barrier;

  bool operator==(const RowName&) const = default;
};

/// Nanoseconds for each launch.
struct Times {
  static constexpr std::size_t percentile_count = 101;

  double median = 0;
  double p99 = 0;
  std::vector<double> round_medians;
  std::vector<double> percentiles;  ///< From the fastest sample to the slowest.

  /// From the samples of each round.
  static Times of(std::vector<std::vector<double>> rounds);

  /// The range of the rounds' medians, as a share of the median.
  double spread() const;
};

struct Row {
  RowName name;
  std::uint64_t launched = 0;
  std::uint64_t counted = 0;  ///< By the kernels themselves.
  double dwords = 0;          ///< For each launch.
  Times times;
  std::string error;  ///< If this is set, the row has no dwords and no times.

  bool has_times() const { return error.empty(); }
};

struct Results {
  bool simulated = false;
  Machine machine;
  Settings settings;
  std::vector<Row> rows;

  /// The row of this name, if it is there and has times.
  const Row* find(const RowName& name) const;
  /// The runs of rows that have the same test and wait.
  std::vector<std::span<const Row>> groups() const;
};

struct Difference {
  enum class Verdict { faster, slower, unclear };

  Verdict verdict;
  double speedup;  ///< The other row's median over this row's.
};

/// Whether one row's rounds are faster than another's by more than chance and by enough to matter.
Difference difference(const Times& times, const Times& other);

// Neither gives anything where a simulated time is involved.
std::optional<Difference> against_baseline(const Results& results, const Row& row);
std::optional<Difference> against_old(const Results& results, const Row& row, const Results& old);

}  // namespace barewave::tools::bench
