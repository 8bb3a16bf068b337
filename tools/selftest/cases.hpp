// The checks of `barewave selftest`. Each says in a few words what it saw, and passes if those are
// the words expected.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include <barewave/barewave.hpp>

namespace barewave::tools::selftest {

using Word = std::uint32_t;

/// What a case starts with.
struct Bench {
  Device gpu;
  Module kernels;
  Queue queue;
};

/// What decides which cases there are, and what they expect.
struct Setting {
  const DeviceInfo& gpu;
  Protocol protocol;
  bool handler_runs;

  bool hears_exceptions() const { return gpu.unreported_exceptions.empty(); }
  bool saves_contexts() const { return gpu.missing_context_save.empty(); }
};

/// From safe to risky, which is the order of a run.
enum class Risk {
  none,
  live_waves,  ///< Holds or stops a wave. Without context save, that can reset the GPU.
  reset,       ///< A real GPU may hang, and be reset for every process.
  loss,        ///< The same, and the process is likely to lose the GPU.
};

struct Case {
  std::string name;
  std::string expected;
  std::function<std::string(Bench&)> run;
  Risk risk = Risk::none;
};

std::vector<Case> launch_cases();
std::vector<Case> visibility_cases(const Setting& setting);
std::vector<Case> counter_cases();
std::vector<Case> fault_cases(const Setting& setting);
std::vector<Case> backlog_cases(const Setting& setting);

inline constexpr const char* right_values = "right values";

/// Gives `right_values`, or names the first value that is not `expected(index)`.
std::string compare(std::span<const Word> values, const std::function<Word(Word)>& expected);
/// Waits, and then compares.
std::string check(Bench& bench, std::span<const Word> values,
                  const std::function<Word(Word)>& expected);

}  // namespace barewave::tools::selftest
