// Mistakes in machine code that hardware would answer with wrong results, not with an exception.
#pragma once

#include "shader/execute/context.hpp"

namespace sim::shader {

void report_missing_vgpr(Context& context, const Instruction& instruction);
void report_scratch_overrun(Context& context, const Instruction& instruction, u32 offset);
// A loop that compares what it loads without waiting can only go round once too often.
bool is_polling(Context& context, const Instruction& instruction, const Scoreboard::Hazard& hazard);
void report_missing_wait(Context& context, const Instruction& instruction,
                         const Scoreboard::Hazard& hazard);

// False, with the wave stopped, if the instruction touches a register that a load has yet to write.
inline bool check_waits(Context& context, const Instruction& instruction) {
  for (const RegisterUse& use : instruction.uses) {
    const auto hazard = context.wave.scoreboard.find_hazard(use.registers);
    if (!hazard || use.may_follow(hazard->stream)) continue;
    if (is_polling(context, instruction, *hazard)) continue;
    report_missing_wait(context, instruction, *hazard);
    return false;
  }
  return true;
}

}  // namespace sim::shader
