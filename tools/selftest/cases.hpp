// The checks of `barewave selftest`. Each says in a few words what it saw, and passes if those are
// the words expected.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <barewave/barewave.hpp>

namespace barewave::tools::selftest {

/// What a case starts with.
struct Bench {
  Device gpu;
  Module kernels;
  Queue queue;
};

/// What decides the outcome that a case expects.
struct Setting {
  Protocol protocol = Protocol::pm4;
  bool handler_runs = true;
};

enum class Risk {
  none,
  reset,  ///< A real GPU may hang, and be reset for every process.
};

struct Case {
  std::string name;
  std::string expected;
  std::function<std::string(Bench&)> run;
  Risk risk = Risk::none;
};

std::vector<Case> launch_cases();
std::vector<Case> fault_cases(const Setting& setting);

}  // namespace barewave::tools::selftest
