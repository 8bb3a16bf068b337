#include "bench/results.hpp"

#include <algorithm>
#include <cmath>

namespace barewave::tools::bench {
namespace {

/// By nearest rank, so that every figure is a sample that was seen.
double percentile(std::span<const double> sorted, std::size_t percent) {
  const std::size_t rank = (sorted.size() * percent + 99) / 100;
  return sorted[std::max<std::size_t>(rank, 1) - 1];
}

// Samples of one round share a queue and a moment, so only whole rounds count as independent. This
// is the Mann-Whitney test, two-sided at 1%, which takes at least six rounds on each side.
bool is_reliably_lower(std::span<const double> these, std::span<const double> those) {
  constexpr double critical_z = 2.576;
  double wins = 0;
  for (const double one : these) {
    for (const double other : those) wins += one < other ? 1 : one == other ? 0.5 : 0;
  }
  const auto pairs = static_cast<double>(these.size() * those.size());
  const auto rounds = static_cast<double>(these.size() + those.size());
  return wins - 0.5 - pairs / 2 > critical_z * std::sqrt(pairs * (rounds + 1) / 12);
}

bool is_faster(const Times& times, const Times& other) {
  constexpr double least_speedup = 1.02;
  return other.median >= least_speedup * times.median &&
         is_reliably_lower(times.round_medians, other.round_medians);
}

bool share_a_group(const RowName& a, const RowName& b) {
  return a.test == b.test && a.wait == b.wait;
}

}  // namespace

Times Times::of(std::vector<std::vector<double>> rounds) {
  Times times;
  std::vector<double> all;
  for (std::vector<double>& round : rounds) {
    std::ranges::sort(round);
    times.round_medians.push_back(percentile(round, 50));
    all.insert(all.end(), round.begin(), round.end());
  }
  std::ranges::sort(all);
  for (std::size_t percent = 0; percent < percentile_count; ++percent) {
    times.percentiles.push_back(percentile(all, percent));
  }
  times.median = times.percentiles[50];
  times.p99 = times.percentiles[99];
  return times;
}

double Times::spread() const {
  const auto [least, most] = std::ranges::minmax(round_medians);
  return (most - least) / median;
}

const Row* Results::find(const RowName& name) const {
  const auto row = std::ranges::find(rows, name, &Row::name);
  return row != rows.end() && row->has_times() ? &*row : nullptr;
}

std::vector<std::span<const Row>> Results::groups() const {
  std::vector<std::span<const Row>> groups;
  for (auto first = rows.begin(); first != rows.end();) {
    const auto end = std::find_if_not(
        first, rows.end(), [&](const Row& row) { return share_a_group(row.name, first->name); });
    groups.emplace_back(first, end);
    first = end;
  }
  return groups;
}

Difference difference(const Times& times, const Times& other) {
  using enum Difference::Verdict;
  const double speedup = other.median / times.median;
  if (is_faster(times, other)) return {faster, speedup};
  return {is_faster(other, times) ? slower : unclear, speedup};
}

std::optional<Difference> against_baseline(const Results& results, const Row& row) {
  if (results.simulated || !row.has_times() || row.name.path == baseline_path) return std::nullopt;
  for (const Row& other : results.rows) {
    if (other.name.path == baseline_path && share_a_group(other.name, row.name) &&
        other.has_times()) {
      return difference(row.times, other.times);
    }
  }
  return std::nullopt;
}

std::optional<Difference> against_old(const Results& results, const Row& row, const Results& old) {
  const Row* const before = old.find(row.name);
  if (results.simulated || old.simulated || !row.has_times() || before == nullptr) {
    return std::nullopt;
  }
  return difference(row.times, before->times);
}

}  // namespace barewave::tools::bench
