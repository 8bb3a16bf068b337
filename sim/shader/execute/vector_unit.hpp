// Everything around a lane kernel: fetching sources, modifiers, DPP, MODE, EXEC and the write.
#pragma once

#include "shader/execute/context.hpp"

namespace sim::shader {

// Chooses the kernel and, unless the instruction has its own, the handler.
void bind_to_vector_unit(Instruction& instruction);

// The handler that runs a kernel.
Handler vector_unit();

// The handler for VOPD and packed instructions.
void execute_parts(Context& context, const Instruction& instruction);

}  // namespace sim::shader
