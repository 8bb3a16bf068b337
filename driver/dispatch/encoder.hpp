// From a loaded kernel and a launch's sizes to bytes. These functions are pure: they know no ring
// and no queue, so direct launches and plans share them.
//
// They copy in whole vectors, and so may write a little past what they return. Each states the most
// that it touches.
#pragma once

#include <emmintrin.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <tuple>

#include <barewave/launch.hpp>

#include "arch/compute.hpp"
#include "dispatch/barriers.hpp"
#include "dispatch/loaded_kernel.hpp"

namespace barewave::dispatch {

/// What a dispatch needs to know of its queue.
struct QueueContext {
  std::uint64_t log_address = 0;
  std::uint32_t stack_bytes = 0;
};

/// Where a launch's kernarg slot is. A plan builds it in one place, and the GPU reads it in
/// another.
struct Slot {
  std::byte* bytes;
  std::uint64_t address;
};

/// A memcpy in pieces of 32 bytes, where compilers would choose 16.
template <std::size_t Bytes>
void copy_wide(void* to, const void* from) {
  using Piece [[gnu::vector_size(32), gnu::aligned(1), gnu::may_alias]] = char;
  if constexpr (Bytes < 32) {
    std::memcpy(to, from, Bytes);
  } else {
    *static_cast<Piece*>(to) = *static_cast<const Piece*>(from);
    copy_wide<Bytes - 32>(static_cast<Piece*>(to) + 1, static_cast<const Piece*>(from) + 1);
  }
}

template <class T>
void store_at(void* at, const T& value) {
  std::memcpy(at, &value, sizeof value);
}

inline Extent default_group(const LoadedKernel& kernel, std::uint32_t items_along_x) {
  constexpr std::uint32_t usual_items = 256;
  Extent group;
  if (kernel.code.required_group) {
    std::tie(group.x, group.y, group.z) = std::tuple_cat(*kernel.code.required_group);
  } else {
    group.x = std::min({items_along_x, usual_items, kernel.most_group_items});
    group.y = group.z = 1;
  }
  return group;
}

/// Fills in the default workgroup, and says whether the launch is within the kernel's limits. The
/// rest of this file needs that to be so.
inline bool complete_and_check(const LoadedKernel& kernel, Launch& launch) {
  if (launch.group.x == 0) launch.group = default_group(kernel, launch.items.x);

  const auto is_past_limit = [&](std::size_t half) {
    const auto lanes = [&](const void* from) {
      return _mm_loadu_si128(static_cast<const __m128i*>(from) + half);
    };
    return _mm_cmpgt_epi32(_mm_add_epi32(lanes(&launch), lanes(&kernel.limits.bias)),
                           lanes(&kernel.limits.most));
  };
  return _mm_movemask_epi8(_mm_or_si128(is_past_limit(0), is_past_limit(1))) == 0 &&
         launch.group.x * launch.group.y * launch.group.z <= kernel.most_group_items;
}

inline bool has_one_dimension(const Launch& launch) {
  return arch::join_dwords(launch.items.y, launch.items.z) == arch::join_dwords(1, 1) &&
         arch::join_dwords(launch.group.y, launch.group.z) == arch::join_dwords(1, 1);
}

inline std::uint32_t dimensions(const Launch& launch) {
  if (has_one_dimension(launch)) return 1;
  return (launch.items.z | launch.group.z) > 1 ? 3 : 2;
}

inline void write_hidden_sizes(HiddenArguments& hidden, const Launch& launch) {
  const auto set_axis = [&](std::size_t axis, std::uint32_t items, std::uint32_t group) {
    hidden.block_count[axis] = items / group;
    hidden.remainder[axis] = static_cast<std::uint16_t>(items % group);
    hidden.group_size[axis] = static_cast<std::uint16_t>(group);
  };
  set_axis(0, launch.items.x, launch.group.x);
  if (has_one_dimension(launch)) return;
  set_axis(1, launch.items.y, launch.group.y);
  set_axis(2, launch.items.z, launch.group.z);
  hidden.dimensions = static_cast<std::uint16_t>(dimensions(launch));
}

/// Fills a slot with the explicit and the hidden arguments. `arguments` must be readable up to a
/// whole number of pieces, and for at least one.
inline void write_arguments(std::byte* slot, const LoadedKernel& kernel, const Launch& launch,
                            const std::byte* arguments, const QueueContext& queue) {
  constexpr std::size_t piece = detail::argument_piece_bytes;
  copy_wide<piece>(slot, arguments);
  for (std::size_t done = piece; done < kernel.explicit_bytes; done += piece) {
    copy_wide<piece>(slot + done, arguments + done);
  }

  auto& hidden = *reinterpret_cast<HiddenArguments*>(slot + kernel.hidden_offset);
  if (kernel.has_rare_hidden) [[unlikely]] {
    copy_wide<sizeof hidden>(&hidden, &kernel.hidden);
    hidden.dynamic_lds_bytes = launch.lds_bytes.value;
    if (kernel.has_hidden_sizes) write_hidden_sizes(hidden, launch);
  } else if (kernel.has_hidden_sizes) {
    copy_wide<HiddenArguments::common_bytes>(&hidden, &kernel.hidden);
    write_hidden_sizes(hidden, launch);
  }
  if (kernel.uses_log) hidden.log = queue.log_address;
}

/// Writes a dispatch packet from its second dword on, with no signal. Gives the first dword, with
/// no ordering, for the caller to store last.
inline std::uint32_t write_packet_body(aql::Packet& packet, const LoadedKernel& kernel,
                                       const Launch& launch, std::uint64_t slot_address,
                                       const QueueContext& queue) {
  packet.dwords[1] = launch.group.x | launch.group.y << 16;
  packet.dwords[2] = launch.group.z;
  store_at(&packet.dwords[3], launch.items);
  packet.dwords[6] = arch::low_dword(kernel.scratch_bytes(queue.stack_bytes));
  packet.dwords[7] = kernel.dynamic_lds_offset + launch.lds_bytes.value;
  copy_wide<32>(&packet.dwords[8], &kernel.packet.dwords[8]);
  store_at(&packet.dwords[aql::arguments_index], slot_address);
  return static_cast<std::uint32_t>(aql::Type::dispatch) | dimensions(launch) << 16;
}

/// AQL firmware takes RSRC2 from the descriptor, so maths traps need a changed copy of it in the
/// slot. Gives its address.
inline std::uint64_t write_trapping_descriptor(Slot slot, const LoadedKernel& kernel,
                                               MathTraps traps) {
  const std::uint64_t address = slot.address + kernel.packet_offset;
  auto& descriptor =
      *reinterpret_cast<loader::KernelDescriptor*>(slot.bytes + kernel.packet_offset);
  copy_wide<sizeof descriptor>(&descriptor, &kernel.code.descriptor);
  descriptor.rsrc2 = kernel.code.descriptor.rsrc2 | arch::rsrc2::math_traps(traps);
  descriptor.entry_offset = static_cast<std::int64_t>(kernel.info.entry_address - address);
  return address;
}

/// Under PM4 there is no dispatch packet for a kernel to read, so one that wants it gets one in its
/// slot.
inline void write_packet_for_pm4(Slot slot, const LoadedKernel& kernel, const Launch& launch,
                                 const QueueContext& queue) {
  if (!kernel.has_dispatch_pointer) return;
  auto& packet = *reinterpret_cast<aql::Packet*>(slot.bytes + kernel.packet_offset);
  packet.dwords[0] = write_packet_body(packet, kernel, launch, slot.address, queue);
}

/// The most dwords that `put_sync` and `put_dispatch` touch.
inline constexpr std::size_t max_sync_dwords = 28;
inline constexpr std::size_t max_dispatch_dwords = 27 + max_sync_dwords + 10;

/// `waits` counts the stream's waits, and so numbers them.
inline std::uint32_t* put_sync(std::uint32_t* out, Sync sync, const WaitPackets& wait,
                               std::uint32_t& waits) {
  if (sync.wait) {
    const std::uint32_t number = ++waits;
    copy_wide<sizeof wait.dwords>(out, &wait.dwords);
    if (wait.polls_word) {
      out[pm4::release_value_index] = number;
      out[8 + pm4::wait_value_index] = number;
      out[19] = number;
    } else {
      out[6] = number;
    }
    out += wait.size;
  }
  if (sync.acquire == Acquire::none) return out;

  using enum pm4::Caches;
  static constexpr std::array acquires{pm4::acquire_mem({}), pm4::acquire_mem(above_l2),
                                       pm4::acquire_mem(above_l2 | invalidate_l2 | write_back_l2),
                                       pm4::acquire_mem(all)};
  copy_wide<sizeof acquires[0]>(out, &acquires[static_cast<std::size_t>(sync.acquire)]);
  return out + acquires[0].size();
}

/// One PM4 dispatch, after tinygrad's AMDComputeQueue.exec. `id` is for a kernel that asks.
inline std::uint32_t* put_dispatch(std::uint32_t* out, const LoadedKernel& kernel,
                                   const Launch& launch, std::uint64_t slot_address,
                                   std::uint64_t id, const QueueContext& queue, Sync sync,
                                   const WaitPackets& wait, std::uint32_t& waits) {
  // Registers are latched when a dispatch starts, so they can be set while the last one runs.
  auto& registers = *reinterpret_cast<Pm4Registers*>(out);
  copy_wide<sizeof registers>(&registers, &kernel.registers);
  store_at(&registers.group_size[2], launch.group);
  registers.rsrc1_and_2[3] =
      kernel.registers.rsrc1_and_2[3] |
      arch::lds_and_math_traps(kernel.dynamic_lds_offset + launch.lds_bytes.value,
                               static_cast<std::uint32_t>(launch.math_traps));
  store_at(out + kernel.arguments_index, slot_address);
  if (kernel.has_dispatch_pointer) {
    store_at(&registers.user_data[2], slot_address + kernel.packet_offset);
  }
  if (kernel.has_rare_sgprs) [[unlikely]] {
    if (kernel.dispatch_id_index) store_at(out + *kernel.dispatch_id_index, id);
    if (kernel.private_bytes_index) {
      out[*kernel.private_bytes_index] = arch::low_dword(kernel.scratch_bytes(queue.stack_bytes));
    }
  }

  out = put_sync(out + kernel.register_dwords, sync, wait, waits);

  // Preemption leaves a dispatch's position in RESTART, and the next would start from there.
  struct Start {
    pm4::Dwords<5> restart;
    pm4::Dwords<5> dispatch;
  };
  static constexpr Start blank{pm4::set_sh_reg(pm4::Register::restart_x, 0, 0, 0),
                               pm4::dispatch_direct(1, 32)};
  auto& start = *reinterpret_cast<Start*>(out);
  copy_wide<32>(&start, &blank);
  store_at(&start.dispatch[1], launch.items);
  start.dispatch[4] = kernel.initiator;
  return out + sizeof start / sizeof *out;
}

}  // namespace barewave::dispatch
