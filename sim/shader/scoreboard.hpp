// The memory operations that a wave has issued and not yet waited for. The interpreter finishes
// each one at once; this remembers what hardware would still have in flight.
#pragma once

#include <array>

#include "shader/types.hpp"

namespace sim::shader {

class Scoreboard {
 public:
  // Stores, and atomics that return nothing, which no wait has covered. Counted in every mode.
  unsigned stores_in_flight() const { return stores_; }

  // Everything has arrived, as after a context save.
  void drain() { *this = {}; }

 private:
  unsigned stores_ = 0;
};

}  // namespace sim::shader
