// The uncommon steps before and after a lane kernel. Each works on a row of values, in place.
#pragma once

#include "shader/execute/context.hpp"
#include "shader/execute/lane_kernel.hpp"

namespace sim::shader {

// Moves values between lanes, and returns the lanes that still write their result.
u32 apply_dpp(const Dpp& dpp, Row& values, u32 exec, unsigned first_lane);

void widen_halves(Row& values);

// Flushes denormals, and quiets signalling NaNs outside IEEE mode.
void condition_source(const Wave& wave, const Instruction& instruction, Type type,
                      LaneResults& values);

// Runs the kernel in MODE's rounding, then scales, clamps and flushes its results.
u32 run_with_float_mode(const Wave& wave, const Instruction& instruction, const LaneInputs& in,
                        LaneResults& out);

}  // namespace sim::shader
