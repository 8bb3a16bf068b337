// Which queue of which process sits in each hardware slot of a card, and that slot's registers.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "machine/card.hpp"
#include "peers.hpp"

namespace sim::kfd {

/// The 56 registers from CP_MQD_BASE_ADDR to CP_HQD_PQ_WPTR_HI.
using QueueRegisters = std::array<std::uint32_t, 56>;
inline constexpr std::uint32_t first_queue_register = 0x3209;

QueueRegisters queue_registers(const Card& card, const QueueSnapshot& queue, std::uint32_t vmid);

struct HardwareQueue {
  std::uint32_t pipe;
  std::uint32_t slot;
  std::uint32_t vmid = 0;  ///< 0 while the slot is empty.
  peers::QueueView occupant{};
  QueueRegisters registers{};
};

/// The slots that belong to KFD. With more queues than slots, the rest wait off the hardware.
std::vector<HardwareQueue> hardware_queues(const Card& card);

}  // namespace sim::kfd
