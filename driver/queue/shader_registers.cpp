#include "queue/shader_registers.hpp"

#include "arch/compute.hpp"

namespace barewave::queue {

using arch::high_dword;
using arch::low_dword;
using pm4::Register;

/// Writes one packet, from the first of these registers that changes to the last.
template <std::size_t Size>
[[gnu::always_inline]] inline std::uint32_t* ShaderRegisters::set(std::uint32_t* out, Register from,
                                                                  const pm4::Dwords<Size>& values) {
  std::uint64_t* const now = &held(from);
  std::size_t begin = 0;
  while (begin < Size && now[begin] == values[begin]) ++begin;
  if (begin == Size) return out;
  std::size_t stop = Size;
  while (stop > begin + 1 && now[stop - 1] == values[stop - 1]) --stop;

  *out++ = pm4::header(pm4::Opcode::set_sh_reg, 1 + stop - begin);
  *out++ = low_dword(static_cast<std::size_t>(from) + begin);
  for (std::size_t index = begin; index < stop; ++index) {
    *out++ = values[index];
    now[index] = values[index];
  }
  return out;
}

std::uint32_t* ShaderRegisters::set_address(std::uint32_t* out, Register from,
                                            std::uint64_t address) {
  return set<2>(out, from, {low_dword(address), high_dword(address)});
}

std::uint32_t* ShaderRegisters::set_program(std::uint32_t* out, const Dispatch& dispatch,
                                            const Scratch& scratch) {
  if (!is_known_) {
    held_.fill(unknown);
    is_known_ = true;
    out = pm4::put(out, pm4::set_sh_reg(Register::start_x, 0, 0, 0));
    out = pm4::put(out, pm4::set_sh_reg(Register::dispatch_pkt_addr_lo, 0, 0));
    out = pm4::put(out, pm4::set_sh_reg(Register::resource_limits, 0));
  }

  const KernelInfo& kernel = dispatch.kernel->info;
  const std::uint32_t rsrc2 = arch::with_lds(kernel.rsrc2, dispatch.lds_bytes) |
                              arch::rsrc2::math_traps(dispatch.math_traps);
  out = set<3>(out, Register::num_thread_x, {dispatch.group.x, dispatch.group.y, dispatch.group.z});
  out = set_address(out, Register::pgm_lo, kernel.entry_address >> arch::address_shift);
  out = set<2>(out, Register::pgm_rsrc1, {kernel.rsrc1, rsrc2});
  out = set<1>(out, Register::pgm_rsrc3, {kernel.rsrc3});
  // These are the queue's, not the kernel's: on an AQL queue they must agree with the firmware's.
  out = set_address(out, Register::dispatch_scratch_base_lo,
                    scratch.address() >> arch::address_shift);
  return set<1>(out, Register::tmpring_size, {scratch.sizes.tmpring_size});
}

std::uint32_t* ShaderRegisters::set_user_data(std::uint32_t* out, const Dispatch& dispatch,
                                              const LaunchValues& values) {
  const LoadedKernel& kernel = *dispatch.kernel;
  const UserSgprs& sgprs = kernel.sgprs;
  if (sgprs.dispatch_pointer) {
    out = set_address(out, pm4::user_data(*sgprs.dispatch_pointer), values.packet);
  }
  if (sgprs.queue_pointer) {
    out = set_address(out, pm4::user_data(*sgprs.queue_pointer),
                      kernel.device().queue_descriptor_address());
  }
  held(argument_register(kernel)) = unknown;
  if (sgprs.arguments) {
    out = set<1>(out, pm4::user_data(*sgprs.arguments + 1), {high_dword(values.arguments)});
  }
  if (sgprs.dispatch_id) {
    out = set_address(out, pm4::user_data(*sgprs.dispatch_id), values.dispatch_id);
  }
  if (sgprs.private_bytes) {
    out = set<1>(out, pm4::user_data(*sgprs.private_bytes), {dispatch.scratch_bytes});
  }
  return out;
}

}  // namespace barewave::queue
