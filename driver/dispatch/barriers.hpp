// What goes between two dispatches, and the PM4 for it.
#pragma once

#include <array>
#include <cstdint>

#include <barewave/queue.hpp>

#include "arch/target.hpp"
#include "packets/pm4.hpp"

namespace barewave::dispatch {

/// Which caches are invalidated before a dispatch. Each includes the one before, and the first
/// three are AQL's acquire scopes too.
enum class Acquire : std::uint8_t {
  none,
  above_l2,  ///< Enough to see what earlier kernels wrote.
  l2,        ///< Enough to see what the host wrote to memory that L2 caches.
  all,       ///< Enough to run new code.
};

/// CLR gives gfx12's dispatches the same wider acquire, in VirtualGPU's constructor.
inline Acquire acquire_for_host_writes(const arch::Generation& generation) {
  return generation.l2_may_hold_system_memory ? Acquire::l2 : Acquire::above_l2;
}

struct Sync {
  bool wait = false;  ///< For all earlier work to end. It comes before the acquire.
  Acquire acquire = Acquire::none;

  bool operator==(const Sync&) const = default;
};

/// The packets of a stream's waits. A wait needs nothing from across the bus: its word is in VRAM,
/// and it tells the host of its passing by a write that nothing waits for.
struct WaitPackets {
  /// `word` is a dword of uncached VRAM, which must not hold the first wait's number beforehand.
  /// `report` is the host's dword for the number of the last wait passed, or 0 for none.
  WaitPackets(Barrier barrier, std::uint64_t word, std::uint64_t report);

  pm4::Dwords<20> dwords{};
  std::uint32_t size = 0;
  bool polls_word;
};

/// The registers that are the same for all of a queue's dispatches.
struct ScratchRegisters {
  std::uint64_t address = 0;
  std::uint32_t tmpring_size = 0;

  bool operator==(const ScratchRegisters&) const = default;
};

inline constexpr std::size_t queue_register_dwords = 19;

/// Writes the registers that no dispatch changes, and gives the place after them.
std::uint32_t* put_queue_registers(std::uint32_t* out, ScratchRegisters scratch);

}  // namespace barewave::dispatch
