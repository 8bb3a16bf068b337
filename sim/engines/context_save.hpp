// A queue's context-save area, laid out as hardware and Linux's first-level handler leave it.
#pragma once

#include <span>

#include "engines/dispatch.hpp"
#include "engines/hardware.hpp"

namespace sim {

/// False if context save would hang on this wave.
bool can_save(const ResidentWave& wave, Hardware& hardware);

/// Writes the control stack and the waves of these dispatches. May throw VmFault.
SavedState save_waves(std::span<Dispatch* const> dispatches, const QueueConfig& queue,
                      Hardware& hardware);

/// Reads the same waves back, with whatever a debugger has changed.
void restore_waves(std::span<Dispatch* const> dispatches, const QueueConfig& queue,
                   const SavedState& saved, Hardware& hardware);

}  // namespace sim
