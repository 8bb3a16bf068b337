// What `barewave counters` measured, and the forms that it is shown in.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <barewave/profile.hpp>

namespace barewave::tools {

/// The counters of one target, as this process can measure them.
class CounterList {
 public:
  CounterList(std::string target, bool simulated);

  /// Whether a figure means anything. The simulator has no caches to hit and no clock to count.
  bool is_modelled(std::string_view name) const;
  const CounterInfo& find(std::string_view name) const;
  /// Such as "a simulated gfx1100".
  std::string machine() const;

  const std::string target;
  const bool simulated;
  const std::vector<CounterInfo> all;
};

struct Measurement {
  const CounterList& list;
  std::string kernel;
  std::size_t launches;
  Sampling sampling;
  Profile profile;

  std::size_t samples() const { return profile.times.empty() ? 0 : profile.times.size() - 1; }
  /// From the start of the series to that of a sample, or to the end of the last.
  double microseconds_to(std::size_t sample) const;
  std::string title() const;
};

void print_list(const CounterList& list);
void print_list_json(const CounterList& list);

void print_table(const Measurement& measurement, bool with_instances);
void print_measurement_json(const Measurement& measurement);
/// The series if there is one, and otherwise the totals.
void print_csv(const Measurement& measurement, bool with_instances);
std::string draw_series(const Measurement& measurement);

/// A count in full, and any other figure to six digits.
std::string figure_text(double value);

}  // namespace barewave::tools
