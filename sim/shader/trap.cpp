#include "shader/wave.hpp"

namespace sim::shader {

void enter_trap(Wave& wave, u64 handler, unsigned trap_id) {
  const u32 pc_high = static_cast<u32>(wave.pc >> 32) & 0xFFFF;
  wave.ttmp(0) = static_cast<u32>(wave.pc);
  if (wave.generation == Generation::gfx12) {
    wave.ttmp(1) = pc_high | (trap_id & 0xF) << 28;
  } else {
    wave.ttmp(1) = pc_high | (trap_id & 0xFF) << 16 | u32{wave.exceptions.host_trap} << 24;
  }
  wave.status.privileged = true;
  wave.status.in_trap_handler = true;
  wave.pc = handler;
}

}  // namespace sim::shader
