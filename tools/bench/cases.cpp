#include "bench/cases.hpp"

#include <algorithm>

#include "fail.hpp"

namespace barewave::tools::bench {
namespace {

struct PathName {
  std::string_view name;
  std::string_view label;
};
/// In the order of `Path`.
constexpr std::array<PathName, 3> paths{
    {{"pm4", "PM4"}, {baseline_path, "AQL"}, {"pm4_in_aql", "PM4 in AQL"}}};

const Test* find_test(std::string_view name) {
  const auto* const test = std::ranges::find(tests, name, &Test::name);
  return test == tests.end() ? nullptr : test;
}

std::string_view barrier_name(const Case& one) {
  if (one.test->order == Order::any) return "none";
  if (one.path == Path::aql) return "barrier_bit";
  return one.barrier == Barrier::partial_flush ? "partial_flush" : "release_and_wait";
}

void add_cases(const Test& test, Wait wait, std::vector<Case>& cases) {
  const bool has_barriers = test.order == Order::after_previous;
  for (const Path path : {Path::aql, Path::pm4, Path::pm4_in_aql}) {
    // A vendor packet waits for its own waves, so launches that have one each cannot overlap.
    if (path == Path::pm4_in_aql && !has_barriers && !test.is_recorded) continue;
    cases.push_back({&test, path, Barrier::release_and_wait, wait});
    if (has_barriers && path != Path::aql) {
      cases.push_back({&test, path, Barrier::partial_flush, wait});
    }
  }
}

}  // namespace

RowName Case::name() const {
  return {.test = std::string(test->name),
          .wait = wait == Wait::spin ? "spin" : "sleep",
          .path = std::string(paths.at(static_cast<std::size_t>(path)).name),
          .barrier = std::string(barrier_name(*this))};
}

std::string test_names() {
  std::string names;
  for (const Test& test : tests) names += fmt::format("{}{}", names.empty() ? "" : ", ", test.name);
  return names;
}

std::vector<Case> cases_of(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (find_test(name) == nullptr)
      fail("no test is called \"{}\"; there are {}", name, test_names());
  }
  std::vector<Case> cases;
  for (const Test& test : tests) {
    if (!names.empty() && std::ranges::count(names, test.name) == 0) continue;
    add_cases(test, Wait::spin, cases);
    if (test.is_one_launch) add_cases(test, Wait::sleep, cases);
  }
  return cases;
}

std::string heading_of(const RowName& row) {
  const Test* const test = find_test(row.test);
  if (test == nullptr) return fmt::format("{}, {}", row.test, row.wait);
  if (!test->is_one_launch) return std::string(test->title);
  return fmt::format("{}, with a {} wait", test->title,
                     row.wait == "spin" ? "spinning" : "sleeping");
}

std::string path_label(const RowName& row) {
  const auto* const path = std::ranges::find(paths, row.path, &PathName::name);
  return path == paths.end() ? row.path : std::string(path->label);
}

}  // namespace barewave::tools::bench
