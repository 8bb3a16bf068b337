// Finds a function's aborts in its machine code, for the GPUs on which a wave cannot say where it
// aborted.
#pragma once

#include <vector>

#include "fault/snapshot.hpp"

namespace barewave::fault {

/// Every `s_trap 2` in `function`, which is part of `code`.
std::vector<CodeLocation> find_aborts(const LoadedCode& code, const Function& function);

}  // namespace barewave::fault
