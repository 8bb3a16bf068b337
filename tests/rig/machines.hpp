// What the tests on a Rig share.
#pragma once

#include <gtest/gtest.h>

#include "rig/queues.hpp"

namespace rig {

using Source = sim::Interrupt::Source;

/// Long enough for the GPU to have acted, in tests that something does not happen.
inline constexpr std::chrono::milliseconds a_while{30};

struct Machine {
  std::string target;
  QueueFormat format;
  bool strict = true;
};

class OnMachines : public testing::TestWithParam<Machine> {
 protected:
  Rig rig{GetParam().target, {.strict = GetParam().strict}};
  Queue queue{rig, GetParam().format};
};

inline auto every_machine() {
  return testing::Values(Machine{"gfx1100", QueueFormat::pm4}, Machine{"gfx1100", QueueFormat::aql},
                         Machine{"gfx1151", QueueFormat::pm4, false},
                         Machine{"gfx1151", QueueFormat::aql}, Machine{"gfx1201", QueueFormat::pm4},
                         Machine{"gfx1201", QueueFormat::aql, false});
}

inline std::string machine_name(const testing::TestParamInfo<Machine>& info) {
  const Machine& machine = info.param;
  return machine.target + (machine.format == QueueFormat::aql ? "_aql" : "_pm4") +
         (machine.strict ? "" : "_fast");
}

}  // namespace rig
