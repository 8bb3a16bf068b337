#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "bench/cases.hpp"
#include "bench/output.hpp"

namespace barewave::tools::bench {
namespace {

std::string verdict_text(const std::optional<Difference>& difference) {
  if (!difference) return "";
  switch (difference->verdict) {
    case Difference::Verdict::faster: return fmt::format("{:.2f}x faster", difference->speedup);
    case Difference::Verdict::slower: return fmt::format("{:.2f}x slower", 1 / difference->speedup);
    case Difference::Verdict::unclear: break;
  }
  return "unclear";
}

void print_line(std::string_view line) {
  fmt::print("{}\n", printable(line.substr(0, line.find_last_not_of(' ') + 1)));
}

std::string name_columns(std::string_view path, std::string_view barrier) {
  return fmt::format("  {:<12}{:<17}", path, barrier);
}

constexpr const char* figure_columns = "{:>8}{:>9}{:>8}{:>8}{:>9}  {:<13}";
constexpr const char* old_columns = "{:>9}  {}";

void print_column_names(const Results& results, const Results* old) {
  std::string line = name_columns("path", "barrier");
  line += fmt::format(figure_columns, "median", "p99", "spread", "dwords", "counted",
                      results.simulated ? "" : "against AQL");
  if (old != nullptr) {
    line += fmt::format(old_columns, "old", results.simulated || old->simulated ? "" : "now");
  }
  print_line(line);
}

void print_row(const Results& results, const Row& row, const Results* old) {
  std::string line = name_columns(path_label(row.name), row.name.barrier);
  if (!row.has_times()) {
    print_line(line + "  FAILED" + (results.simulated ? "  simulated" : ""));
    std::istringstream error(row.error);
    while (std::getline(error, line)) print_line("    " + line);
    return;
  }
  line += fmt::format(
      figure_columns, duration_text(row.times.median), duration_text(row.times.p99),
      fmt::format("{:.1f}%", 100 * row.times.spread()), fmt::format("{:.1f}", row.dwords),
      row.counted, results.simulated ? "simulated" : verdict_text(against_baseline(results, row)));
  if (const Row* before = old != nullptr ? old->find(row.name) : nullptr) {
    line +=
        fmt::format(old_columns, duration_text(before->times.median),
                    old->simulated ? "simulated" : verdict_text(against_old(results, row, *old)));
  }
  print_line(line);
}

}  // namespace

void print_table(const Results& results, const Results* old) {
  for (const std::string& line : describe_run(results)) print_line(line);
  if (old != nullptr) {
    for (const std::string& line : describe_run(*old)) print_line("Old: " + line);
  }
  for (const std::span<const Row> group : results.groups()) {
    print_line("");
    print_line(heading_of(group.front().name));
    print_column_names(results, old);
    for (const Row& row : group) print_row(results, row, old);
  }

  print_line("");
  print_line("Times and dwords are for each launch. The spread is that of the rounds' medians.");
  print_line(
      results.simulated
          ? simulated_warning
          : "Unclear: under 2%, or the rounds leave it in doubt, as fewer than 6 always do.");
}

}  // namespace barewave::tools::bench
