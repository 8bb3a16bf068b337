// What `barewave bench` measures: each test, on each path, with each barrier and wait that matters.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <barewave/queue.hpp>

#include "bench/results.hpp"

namespace barewave::tools::bench {

struct Test {
  std::string_view name;
  std::string_view title;
  Order order = Order::after_previous;
  bool is_recorded = false;    ///< A sample is one plan, or on AQL one batch of packets.
  bool is_one_launch = false;  ///< A sample is a single launch, and so depends on the kind of wait.
  bool times_wait = true;      ///< Otherwise the clock stops when the last launch is submitted.
};

inline constexpr std::array tests{
    Test{.name = "submit", .title = "Host cost of submitting a launch", .times_wait = false},
    Test{.name = "round_trip", .title = "Round trip of one launch", .is_one_launch = true},
    Test{.name = "chain", .title = "Dependent launches"},
    Test{.name = "independent", .title = "Independent launches", .order = Order::any},
    Test{.name = "replay", .title = "Dependent launches, under one doorbell", .is_recorded = true},
    Test{.name = "replay_independent",
         .title = "Independent launches, under one doorbell",
         .order = Order::any,
         .is_recorded = true},
};

enum class Path { pm4, aql, pm4_in_aql };
enum class Wait { spin, sleep };

struct Case {
  const Test* test;
  Path path;
  Barrier barrier;
  Wait wait;

  RowName name() const;
};

/// The cases of these tests, or of all if none is named. Throws at an unknown name.
std::vector<Case> cases_of(const std::vector<std::string>& test_names);
/// "submit, round_trip, ..."
std::string test_names();

// For people to read. A name that a later version wrote stands for itself.
std::string heading_of(const RowName& row);
std::string path_label(const RowName& row);

}  // namespace barewave::tools::bench
