#include "dispatch/barriers.hpp"

#include "arch/compute.hpp"

namespace barewave::dispatch {

// The pair is kfdtest's, in Dispatch::BuildIb; libkfd's ComputeQueue keeps its word in VRAM.
WaitPackets::WaitPackets(Barrier barrier, std::uint64_t word, std::uint64_t report)
    : polls_word(barrier == Barrier::release_and_wait) {
  std::uint32_t* out = dwords.data();
  if (polls_word) {
    out = pm4::put(out, pm4::release_mem({.address = word}));
    out = pm4::put(out, pm4::wait_reg_mem(word, pm4::Compare::equal, 0));
  } else {
    out = pm4::put(out, pm4::cs_partial_flush());
  }
  if (report != 0) out = pm4::put(out, pm4::write_dword(report, 0, pm4::Write::posted));
  size = static_cast<std::uint32_t>(out - dwords.data());
}

std::uint32_t* put_queue_registers(std::uint32_t* out, ScratchRegisters scratch) {
  using enum pm4::Register;
  const std::uint64_t base = scratch.address >> arch::address_shift;
  out = pm4::put(out, pm4::set_sh_reg(start_x, 0, 0, 0));
  out = pm4::put(out, pm4::set_sh_reg(dispatch_pkt_addr_lo, 0, 0));
  out = pm4::put(out, pm4::set_sh_reg(dispatch_scratch_base_lo, arch::low_dword(base),
                                      arch::high_dword(base)));
  out = pm4::put(out, pm4::set_sh_reg(resource_limits, 0));
  return pm4::put(out, pm4::set_sh_reg(tmpring_size, scratch.tmpring_size));
}

}  // namespace barewave::dispatch
