#pragma once

#include "tree.hpp"

namespace sim::shim {

/// Fills KFD's `topology` directory: node 0 is the CPU, and the cards follow.
void describe_topology(Node& topology);

}  // namespace sim::shim
