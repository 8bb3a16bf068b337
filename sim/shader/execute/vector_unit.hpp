// Everything around a lane kernel: fetching sources, modifiers, DPP, MODE, EXEC and the write.
#pragma once

#include "shader/execute/context.hpp"

namespace sim::shader {

// Round to nearest and keep denormals: what compilers ask for, and what the host does unasked.
inline bool has_ordinary_floats(const Wave& wave) {
  return wave.mode.float_mode == 0xF0 && (wave.mode.ieee || wave.generation == Generation::gfx12);
}

// Chooses the kernel and, unless the instruction has its own, the handler.
void bind_to_vector_unit(Instruction& instruction);

// The handler that runs a kernel.
Handler vector_unit();

// The handler for VOPD and packed instructions.
Handler handler_for_parts(const Instruction& instruction);

}  // namespace sim::shader
