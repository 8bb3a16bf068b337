#include "hardware_queues.hpp"

#include <algorithm>
#include <bit>
#include <map>

namespace sim::kfd {
namespace {

/// Indices into QueueRegisters. An address takes two.
enum Register : std::size_t {
  active = 2,
  vmid_number = 3,
  persistent_state = 4,
  queue_priority = 6,
  quantum = 7,
  ring_base = 8,
  read_pointer = 10,
  read_pointer_address = 11,
  write_pointer_address = 13,
  doorbell_control = 15,
  ring_control = 17,
  indirect_control = 21,
  descriptor_control = 34,
  eop_base = 37,
  eop_control = 39,
  save_area_base = 43,
  control_stack_offset = 46,
  control_stack_size = 47,
  wave_state_offset = 48,
  save_area_size = 49,
  aql_control = 53,
  write_pointer = 54,
};

/// amdgpu's own rings have the first two slots of each pipe.
constexpr std::uint32_t first_kfd_slot = 2;
constexpr std::uint32_t slots_per_pipe = 4;

std::uint32_t ring_control_of(const QueueSnapshot& queue) {
  constexpr std::uint32_t read_pointer_block = 5 << 8;
  constexpr std::uint32_t queue_full_enable = 1 << 14;
  constexpr std::uint32_t empty = 1 << 15;
  constexpr std::uint32_t slot_based_write_pointer = 2 << 18;
  constexpr std::uint32_t no_read_pointer_update = 1 << 27;
  constexpr std::uint32_t unordered_dispatch = 1 << 28;

  std::uint32_t control =
      static_cast<std::uint32_t>(std::countr_zero(queue.config.ring_bytes / 8)) |
      read_pointer_block | unordered_dispatch;
  if (queue.read_position == queue.write_position) control |= empty;
  if (queue.config.format == QueueFormat::aql) {
    control |= queue_full_enable | slot_based_write_pointer | no_read_pointer_update;
  }
  return control;
}

}  // namespace

QueueRegisters queue_registers(const Card& card, const QueueSnapshot& queue, std::uint32_t vmid) {
  constexpr std::uint32_t doorbell_enable = 1 << 30;
  const QueueConfig& config = queue.config;
  QueueRegisters registers{};
  const auto set_wide = [&](Register first, std::uint64_t value) {
    registers[first] = static_cast<std::uint32_t>(value);
    registers[first + 1] = static_cast<std::uint32_t>(value >> 32);
  };

  registers[active] = queue.running ? 1 : 0;
  registers[vmid_number] = vmid;
  registers[queue_priority] = config.priority;
  set_wide(ring_base, config.ring >> 8);
  registers[ring_control] = ring_control_of(queue);
  registers[read_pointer] =
      static_cast<std::uint32_t>(queue.read_position % (config.ring_bytes / 4));
  set_wide(write_pointer, queue.write_position);
  set_wide(read_pointer_address, config.read_pointer);
  set_wide(write_pointer_address, config.write_pointer);
  registers[doorbell_control] = doorbell_enable | config.doorbell_id * 2 << 2;
  registers[aql_control] = config.format == QueueFormat::aql ? 1 : 0;
  set_wide(eop_base, config.eop_buffer >> 8);
  set_wide(save_area_base, config.save_area);
  registers[save_area_size] = config.save_area_bytes;
  registers[control_stack_size] = card.control_stack_bytes();
  registers[control_stack_offset] = card.control_stack_bytes() - queue.saved.control_stack_bytes;
  registers[wave_state_offset] = card.control_stack_bytes() + queue.saved.wave_state_bytes;

  // As Linux's init_mqd sets them for every queue.
  registers[persistent_state] = 0x40005501;
  registers[quantum] = 0x111;
  registers[indirect_control] = 3 << 20;
  registers[descriptor_control] = 1 << 8;
  registers[eop_control] = 9;
  return registers;
}

std::vector<HardwareQueue> hardware_queues(const Card& card) {
  std::vector<HardwareQueue> slots;
  for (std::uint32_t pipe = 0; pipe < card.compute_pipes(); ++pipe) {
    for (std::uint32_t slot = first_kfd_slot; slot < slots_per_pipe; ++slot) {
      slots.push_back({pipe, slot});
    }
  }

  // Each process's GPU thinks that it is alone, so slots and VMIDs are shared out here.
  std::vector<peers::QueueView> queues = peers::queues();
  std::ranges::sort(queues, {}, [](const auto& queue) { return std::pair(queue.pid, queue.id); });
  std::map<std::uint32_t, std::uint32_t> vmids;
  for (const peers::QueueView& queue : queues) {
    const QueueSnapshot& state = queue.state;
    if (queue.card != card.index || !state.running || state.config.format == QueueFormat::sdma) {
      continue;
    }
    auto place = std::ranges::find_if(slots, [&](const HardwareQueue& slot) {
      return slot.vmid == 0 && slot.pipe == state.pipe && slot.slot == state.slot;
    });
    if (place == slots.end()) place = std::ranges::find(slots, 0U, &HardwareQueue::vmid);
    if (place == slots.end()) break;
    place->vmid = vmids.try_emplace(queue.pid, Gpu::vmid + vmids.size()).first->second;
    place->occupant = queue;
    place->registers = queue_registers(card, state, place->vmid);
  }
  return slots;
}

}  // namespace sim::kfd
