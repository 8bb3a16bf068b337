// AQL encoders, and the structures that the firmware shares with the host. The encoders trust their
// caller to pass values that fit.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include <barewave/aql.hpp>

#include "arch/bits.hpp"
#include "packets/pm4.hpp"

namespace barewave::aql {

static_assert(sizeof(Packet) == 64);

inline constexpr std::size_t descriptor_index = 8;
inline constexpr std::size_t arguments_index = 10;
inline constexpr std::size_t signal_index = 14;

inline constexpr arch::Field header_barrier{8};
inline constexpr arch::Field header_acquire{10, 9};
inline constexpr arch::Field header_release{12, 11};

/// The first dword of any packet. `setup` means something else to each type.
constexpr std::uint32_t header(Type type, Ordering ordering, std::uint32_t setup = 0) {
  constexpr arch::Field packet_type{7, 0};
  constexpr arch::Field upper_half{31, 16};
  return packet_type(type) | header_barrier(ordering.barrier) | header_acquire(ordering.acquire) |
         header_release(ordering.release) | upper_half(setup);
}

constexpr void set_address(Packet& packet, std::size_t index, std::uint64_t address) {
  packet.dwords[index] = arch::low_dword(address);
  packet.dwords[index + 1] = arch::high_dword(address);
}

constexpr std::uint32_t dimensions(Extent items, Extent group) {
  if ((items.z | group.z) > 1) return 3;
  return (items.y | group.y) > 1 ? 2 : 1;
}

// After BlitKernel::PopulateQueue in ROCr's amd_blit_kernel.cpp.
constexpr Packet packet(const Dispatch& dispatch) {
  const Extent items = dispatch.items;
  const Extent group = dispatch.group;
  Packet result{{header(Type::dispatch, dispatch.ordering, dimensions(items, group)),
                 group.x | group.y << 16, group.z, items.x, items.y, items.z,
                 dispatch.scratch_bytes, dispatch.lds_bytes}};
  set_address(result, descriptor_index, dispatch.descriptor_address);
  set_address(result, arguments_index, dispatch.argument_address);
  set_address(result, signal_index, dispatch.completion_signal);
  return result;
}

// After VirtualGPU::dispatchBarrierPacket in CLR's rocvirtual.cpp.
constexpr Packet packet(const Barrier& barrier) {
  Packet result{{header(barrier.any ? Type::barrier_or : Type::barrier_and, barrier.ordering)}};
  for (std::size_t index = 0; index < barrier.signals.size(); ++index) {
    set_address(result, 2 + 2 * index, barrier.signals[index]);
  }
  set_address(result, signal_index, barrier.completion_signal);
  return result;
}

// After AqlQueue::ExecutePM4 in ROCr's amd_aql_queue.cpp.
constexpr Packet packet(const Pm4Buffer& buffer) {
  constexpr std::uint32_t indirect_buffer_format = 1;
  constexpr std::uint32_t dwords_remaining = 10;
  const auto jump = pm4::indirect_buffer(buffer.address, buffer.dwords);
  // Every runtime leaves the compute bit of this one header clear.
  const std::uint32_t jump_header = jump[0] & ~pm4::header_compute.mask();
  Packet result{{header(Type::vendor, buffer.ordering, indirect_buffer_format), jump_header,
                 jump[1], jump[2], jump[3], dwords_remaining}};
  set_address(result, signal_index, buffer.completion_signal);
  return result;
}

/// `amd_signal_t`. Completing a packet subtracts 1, and interrupts if `event_slot` is set.
struct alignas(64) Signal {
  static constexpr std::int64_t user_kind = 1;

  std::int64_t kind = user_kind;
  std::int64_t value = 0;
  std::uint64_t event_slot = 0;
  std::uint32_t event_id = 0;
  std::uint32_t reserved0 = 0;
  std::uint64_t start_time = 0;
  std::uint64_t end_time = 0;
  std::uint64_t queue = 0;
  std::uint64_t reserved1 = 0;
};
static_assert(sizeof(Signal) == 64);
static_assert(offsetof(Signal, event_id) == 24);

/// `amd_queue_t`. The firmware is told only where the two indices are, and finds the rest from
/// `read_index_offset`.
/// Its values follow AqlQueue's constructor in ROCr's amd_aql_queue.cpp.
struct alignas(64) QueueDescriptor {
  static constexpr std::uint32_t single_producer = 1;
  static constexpr std::uint32_t takes_dispatches = 1;
  static constexpr std::uint32_t has_64_bit_pointers = 1 << 1;

  std::uint32_t type = single_producer;
  std::uint32_t features = takes_dispatches;
  std::uint64_t ring = 0;
  std::uint64_t doorbell_signal = 0;
  std::uint32_t packets = 0;
  std::uint32_t reserved0 = 0;
  std::uint64_t id = 0;
  std::array<std::uint32_t, 4> capabilities{};
  std::uint64_t write_index = 0;
  std::uint32_t lds_aperture_high = 0;
  std::uint32_t scratch_aperture_high = 0;
  std::uint32_t max_cu_id = 0;
  std::uint32_t max_wave_id = 0;
  std::array<std::uint32_t, 12> reserved1{};
  std::uint64_t read_index = 0;
  std::uint32_t read_index_offset = 0x80;
  std::uint32_t tmpring_size = 0;
  std::array<std::uint32_t, 4> scratch_resource{};
  std::uint64_t scratch_address = 0;
  std::uint64_t scratch_bytes = 0;
  std::uint32_t scratch_wave64_lane_bytes = 0;
  std::uint32_t properties = has_64_bit_pointers;
  std::uint64_t reserved2 = 0;
  std::uint64_t error_signal = 0;
  std::array<std::uint32_t, 14> reserved3{};
};
static_assert(sizeof(QueueDescriptor) == 256);
static_assert(offsetof(QueueDescriptor, write_index) == 0x38);
static_assert(offsetof(QueueDescriptor, read_index) == 0x80);
static_assert(offsetof(QueueDescriptor, scratch_resource) == 0x90);
static_assert(offsetof(QueueDescriptor, scratch_wave64_lane_bytes) == 0xB0);
static_assert(offsetof(QueueDescriptor, error_signal) == 0xC0);

}  // namespace barewave::aql
