// Tables of short programs and their results. Each runs with every rule on, and once for each
// version of the lane loops that this host can execute.
#pragma once

#include <bit>
#include <functional>

#include "shader/machine.hpp"

namespace sim::shader::test {

// A number, as the bits that a register or a pair of them holds.
struct Value {
  Value(int value) : pattern(static_cast<u32>(value)) {}
  Value(u32 value) : pattern(value) {}
  Value(i64 value) : pattern(static_cast<u64>(value)) {}
  Value(u64 value) : pattern(value) {}
  Value(float value) : pattern(std::bit_cast<u32>(value)) {}
  Value(double value) : pattern(std::bit_cast<u64>(value)) {}

  u64 pattern;
};

// The inputs are in registers 4, 6 and 8, both scalar and vector, each with the one after it.
struct Case {
  std::string program;
  std::vector<Value> inputs;
  Value expected;
};

using Outcome = u64 (*)(Machine&);
u64 in_v2(Machine& machine);  // With v3, in lane 0.
u64 in_s2(Machine& machine);  // With s3.
u64 in_scc(Machine& machine);
u64 in_maths_flags(Machine& machine);

void expect_results(Target target, Outcome outcome, const std::vector<Case>& cases);

// At the start v1 is 100 plus the lane's number, v2 is `untouched`, word n of memory is 1000 + n
// and word n of LDS is 2000 + n. The result is in v2.
struct LaneCase {
  std::string program;
  u32 (*expected)(u32 lane);
};

inline constexpr u32 untouched = 0xDEAD'BEEF;

void expect_lanes(Target target, const std::vector<LaneCase>& cases);

// Assembles the programs together, which is much quicker, and gives each its own machine.
void for_each_program(Target target, const std::vector<std::string>& programs,
                      const std::function<void(size_t index, Machine&)>& check);

// Calls `step` with each version of the lane loops in force.
void on_every_host_isa(const std::function<void()>& step);

}  // namespace sim::shader::test
