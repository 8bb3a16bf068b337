// Reads the waves out of a paused queue's context-save area.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "arch/target.hpp"
#include "arch/wave_state.hpp"

namespace barewave::fault {

/// A kernel can write anywhere in the area, so no size in it is trusted: one that does not add up
/// gives an Error that says which.
std::vector<arch::WaveState> read_save_area(arch::Isa isa, std::span<const std::byte> area);

}  // namespace barewave::fault
