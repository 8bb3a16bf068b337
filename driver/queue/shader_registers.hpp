// The compute registers that a PM4 stream has set so far, so that it writes only those that change.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "packets/pm4.hpp"
#include "queue/dispatch.hpp"
#include "queue/scratch.hpp"

namespace barewave::queue {

/// What a kernel's user SGPRs point to, or hold.
struct LaunchValues {
  std::uint64_t arguments = 0;
  std::uint64_t packet = 0;
  std::uint64_t dispatch_id = 0;
};

/// A kernel that takes no arguments is given their address where it will not look.
inline pm4::Register argument_register(const LoadedKernel& kernel) {
  constexpr std::uint32_t unused_sgpr = 14;
  return pm4::user_data(kernel.sgprs.arguments.value_or(unused_sgpr));
}

/// The packets that every dispatch needs, whatever came before.
struct DispatchPackets {
  DispatchPackets() = default;
  DispatchPackets(const Dispatch& dispatch, std::uint64_t arguments)
      : argument_low(pm4::set_sh_reg(argument_register(*dispatch.kernel), arguments)),
        start(pm4::dispatch_direct(dispatch.items, dispatch.kernel->info.wave_size)) {}

  /// Preemption leaves a dispatch's position in these, and the next would start from there.
  pm4::Dwords<5> restart = pm4::set_sh_reg(pm4::Register::restart_x, 0, 0, 0);
  pm4::Dwords<3> argument_low{};
  pm4::Dwords<5> start{};
};
static_assert(sizeof(DispatchPackets) == 13 * sizeof(std::uint32_t));

/// Both calls write SET_SH_REG packets at `out`, and give the place after them.
class ShaderRegisters {
 public:
  /// The most that both write together.
  static constexpr std::size_t max_dwords = 64;

  /// Something else may have written any register.
  void forget() { is_known_ = false; }

  std::uint32_t* set_program(std::uint32_t* out, const Dispatch& dispatch, const Scratch& scratch);
  /// Follows `set_program`. Leaves the low half of the arguments' address to `DispatchPackets`.
  std::uint32_t* set_user_data(std::uint32_t* out, const Dispatch& dispatch,
                               const LaunchValues& values);

 private:
  static constexpr auto first = static_cast<std::size_t>(pm4::Register::start_x);
  static constexpr auto end = static_cast<std::size_t>(pm4::user_data(16));
  /// No register can hold this.
  static constexpr std::uint64_t unknown = ~std::uint64_t{0};

  template <std::size_t Size>
  std::uint32_t* set(std::uint32_t* out, pm4::Register from, const pm4::Dwords<Size>& values);
  std::uint32_t* set_address(std::uint32_t* out, pm4::Register from, std::uint64_t address);
  std::uint64_t& held(pm4::Register name) { return held_[static_cast<std::size_t>(name) - first]; }

  bool is_known_ = false;
  std::array<std::uint64_t, end - first> held_{};
};

}  // namespace barewave::queue
