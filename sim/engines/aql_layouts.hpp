// The structures in memory that firmware reads for an AQL queue.
#pragma once

#include <array>
#include <cstddef>

#include "machine/bits.hpp"

namespace sim::aql {

enum class PacketType : u32 {
  vendor = 0,
  invalid = 1,
  dispatch = 2,
  barrier_and = 3,
  barrier_or = 5
};
enum class FenceScope : u32 { none, agent, system };

/// In the first dword of every packet.
namespace header {
inline constexpr BitField type{7, 0};
inline constexpr BitField barrier{8};
inline constexpr BitField acquire{10, 9};
inline constexpr BitField release{12, 11};
inline constexpr BitField dimensions{17, 16};
inline constexpr BitField vendor_format{31, 16};
}  // namespace header

struct DispatchPacket {
  u32 header;
  std::array<u16, 3> group_size;
  u16 reserved;
  std::array<u32, 3> grid;
  u32 private_bytes;
  u32 lds_bytes;
  u64 descriptor;
  u64 kernargs;
  u64 reserved2;
  u64 completion_signal;
};
static_assert(sizeof(DispatchPacket) == 64 && offsetof(DispatchPacket, descriptor) == 32);

struct BarrierPacket {
  u32 header;
  u32 reserved;
  std::array<u64, 5> dependencies;
  u64 reserved2;
  u64 completion_signal;
};
static_assert(sizeof(BarrierPacket) == 64);

struct Pm4Packet {
  static constexpr u32 format = 1;
  static constexpr u32 jump_header = 0xC0023F00;  // INDIRECT_BUFFER, but for its low byte.
  static constexpr u32 dwords_after_count = 10;

  u32 header;
  std::array<u32, 4> jump;
  u32 dwords_left;
  std::array<u32, 8> reserved;
  u64 completion_signal;
};
static_assert(sizeof(Pm4Packet) == 64);

struct KernelDescriptor {
  u32 lds_bytes;
  u32 private_bytes;
  u32 kernarg_bytes;
  u32 reserved;
  u64 entry_offset;
  std::array<u32, 5> reserved2;
  u32 rsrc3;
  u32 rsrc1;
  u32 rsrc2;
  u32 properties;
  u32 reserved3;
};
static_assert(sizeof(KernelDescriptor) == 64 && offsetof(KernelDescriptor, rsrc3) == 44);

/// The user SGPRs that a kernel wants, in their order.
namespace property {
inline constexpr BitField private_buffer{0};
inline constexpr BitField dispatch_pointer{1};
inline constexpr BitField queue_pointer{2};
inline constexpr BitField kernarg_pointer{3};
inline constexpr BitField dispatch_id{4};
inline constexpr BitField flat_scratch{5};
inline constexpr BitField private_size{6};
inline constexpr BitField wave32{10};
}  // namespace property

/// Offsets in amd_queue_t.
namespace queue {
inline constexpr u64 write_index = 0x38;
inline constexpr u64 read_index = 0x80;
inline constexpr u64 read_index_offset = 0x88;
inline constexpr u64 tmpring_size = 0x8C;
inline constexpr u64 scratch_descriptor = 0x90;
inline constexpr u64 scratch_address = 0xA0;
inline constexpr u64 scratch_wave64_lane_bytes = 0xB0;
inline constexpr u64 properties = 0xB4;
inline constexpr u64 inactive_signal = 0xC0;

inline constexpr BitField has_64_bit_pointers{1};
inline constexpr BitField profiling{3};
inline constexpr BitField use_scratch_once{4};
}  // namespace queue

/// What firmware stores in the inactive signal to ask for scratch, or to give it back.
inline constexpr u64 needs_wave64_scratch = 0x1;
inline constexpr u64 needs_wave32_scratch = 0x400;
inline constexpr u64 reclaim_scratch = 0x200;

/// KFD's exception codes. In the inactive signal each is the bit `code - 15`.
enum class PacketError : u32 {
  dimensions = 16,
  lds_size = 17,
  code = 18,
  unsupported = 20,
  group_size = 21,
  registers = 22,
  vendor = 23,
};

}  // namespace sim::aql
