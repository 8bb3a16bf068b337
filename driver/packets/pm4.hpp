// PM4 encoders. Each gives a whole packet, and trusts its caller to pass values that fit.
//
// Each names what it follows: kfdtest's PM4Packet.cpp, Linux's gfx_v11_0.c, or PAL's
// gfx9ComputeCmdBuffer.cpp.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include <barewave/pm4.hpp>

#include "arch/bits.hpp"

namespace barewave::pm4 {

template <std::size_t Size>
using Dwords = std::array<std::uint32_t, Size>;

inline constexpr std::uint32_t max_body_dwords = 1 << 14;
inline constexpr std::uint32_t max_indirect_dwords = 0xFFFFF;

inline constexpr arch::Field header_type{31, 30};
inline constexpr arch::Field header_count{29, 16};
inline constexpr arch::Field header_opcode{15, 8};
inline constexpr arch::Field header_compute{1};

// After kfdtest's PM4Packet::InitPM4Header.
constexpr std::uint32_t header(Opcode opcode, std::size_t body_dwords) {
  return header_type(3) | header_count(body_dwords - 1) | header_opcode(opcode) |
         header_compute(true);
}

/// A count of all ones marks the packet that has no body. A zero dword is not a NOP.
/// Linux pads its rings with it, as gfx_v11_0_ring_funcs_compute says.
inline constexpr std::uint32_t one_dword_nop = header(Opcode::nop, 0);

/// The length of the packet that starts so, or 0 if this is no header.
constexpr std::uint32_t packet_dwords(std::uint32_t first) {
  if (first == one_dword_nop) return 1;
  return header_type.get(first) == 3 ? header_count.get(first) + 2 : 0;
}

template <class... Body>
constexpr Dwords<1 + sizeof...(Body)> packet(Opcode opcode, Body... body) {
  return {header(opcode, sizeof...(body)), static_cast<std::uint32_t>(body)...};
}

/// Copies a packet out, and gives the place after it.
template <std::size_t Size>
std::uint32_t* put(std::uint32_t* out, const Dwords<Size>& dwords) {
  std::memcpy(out, dwords.data(), sizeof dwords);
  return out + Size;
}

// After kfdtest's PM4SetShaderRegPacket::InitPacket.
template <class... Values>
constexpr auto set_sh_reg(Register first, Values... values) {
  return packet(Opcode::set_sh_reg, first, values...);
}

/// The sizes count work-items, as AQL firmware has them, and the hardware trims the last group.
/// After kfdtest's PM4DispatchDirectPacket::InitPacket, and Dispatch::BuildIb in Dispatch.cpp.
constexpr Dwords<5> dispatch_direct(Extent items, std::uint32_t wave_size) {
  constexpr arch::Field enable{0};
  constexpr arch::Field start_at_origin{2};
  constexpr arch::Field counts_items{5};
  constexpr arch::Field wave32{15};
  return packet(
      Opcode::dispatch_direct, items.x, items.y, items.z,
      enable(true) | start_at_origin(true) | counts_items(true) | wave32(wave_size == 32));
}

// After Linux's gfx_v11_0_emit_mem_sync.
constexpr Dwords<8> acquire_mem(Caches caches) {
  constexpr std::uint64_t all_memory = 0x00FF'FFFF'FFFF'FFFF;
  constexpr std::uint32_t poll_interval = 10;
  return packet(Opcode::acquire_mem, 0, arch::low_dword(all_memory), arch::high_dword(all_memory),
                0, 0, poll_interval, caches);
}

inline constexpr std::size_t release_value_index = 5;

// After Linux's gfx_v11_0_ring_emit_fence, and kfdtest's PM4ReleaseMemoryPacket::InitPacketNV for
// the confirmation. Its cache bits lie elsewhere than those of ACQUIRE_MEM.
constexpr Dwords<8> release_mem(const Release& release) {
  constexpr arch::Field event_type{5, 0};
  constexpr arch::Field event_index{11, 8};
  constexpr arch::Field write_back_metadata{12};
  constexpr arch::Field invalidate_metadata{13};
  constexpr arch::Field write_back_l2{21};
  constexpr arch::Field in_sequence{22};
  constexpr arch::Field cache_policy{26, 25};
  constexpr std::uint32_t cache_flush_timestamp = 0x14;
  constexpr std::uint32_t end_of_pipe = 5;
  constexpr std::uint32_t bypass = 3;

  constexpr arch::Field interrupt_select{26, 24};
  constexpr arch::Field data_select{31, 29};
  constexpr std::uint32_t interrupt_after_write = 2;
  constexpr std::uint32_t confirm_write = 3;

  const std::uint32_t confirmation = release.confirmed ? confirm_write : 0;
  const bool l2 = release.write_back != Release::WriteBack::none;
  const bool metadata = release.write_back == Release::WriteBack::l2_and_metadata;
  return packet(Opcode::release_mem,
                event_type(cache_flush_timestamp) | event_index(end_of_pipe) |
                    write_back_metadata(metadata) | invalidate_metadata(metadata) |
                    write_back_l2(l2) | in_sequence(l2) | cache_policy(bypass),
                data_select(release.data) |
                    interrupt_select(release.interrupt ? interrupt_after_write : confirmation),
                arch::low_dword(release.address), arch::high_dword(release.address),
                arch::low_dword(release.value), arch::high_dword(release.value),
                release.interrupt_context);
}

inline constexpr std::size_t wait_value_index = 4;

// After kfdtest's PM4WaitRegMemPacket::InitPacket.
constexpr Dwords<7> wait_reg_mem(std::uint64_t address, Compare compare, std::uint32_t value,
                                 std::uint32_t mask = ~0U) {
  constexpr arch::Field function{2, 0};
  constexpr arch::Field in_memory{4};
  // Frees the pipe between polls. Without it, the queue may be impossible to preempt.
  constexpr arch::Field offload{31};
  constexpr std::uint32_t poll_interval = 4;
  return packet(Opcode::wait_reg_mem, function(compare) | in_memory(true), arch::low_dword(address),
                arch::high_dword(address), value, mask, offload(true) | poll_interval);
}

// After kfdtest's PM4PartialFlushPacket.
constexpr Dwords<2> cs_partial_flush() {
  constexpr arch::Field event_type{5, 0};
  constexpr arch::Field event_index{11, 8};
  return packet(Opcode::event_write, event_type(7) | event_index(4));
}

/// Whether the queue waits until memory has acknowledged a write.
enum class Write { posted, confirmed };

/// The control word that WRITE_DATA and COPY_DATA share.
constexpr std::uint32_t to_memory(Write write) {
  constexpr arch::Field destination{11, 8};
  constexpr arch::Field confirm{20};
  constexpr std::uint32_t memory = 5;
  return destination(memory) | confirm(write == Write::confirmed);
}

/// The packet up to its `data_dwords` of data. After kfdtest's PM4WriteDataPacket::InitPacket.
constexpr Dwords<4> write_data_head(std::uint64_t address, std::size_t data_dwords,
                                    Write write = Write::confirmed) {
  return {header(Opcode::write_data, 3 + data_dwords), to_memory(write), arch::low_dword(address),
          arch::high_dword(address)};
}

constexpr Dwords<5> write_dword(std::uint64_t address, std::uint32_t value, Write write) {
  const Dwords<4> head = write_data_head(address, 1, write);
  return {head[0], head[1], head[2], head[3], value};
}

// After PAL's ComputeCmdBuffer::CmdWriteTimestamp, with WRITE_DATA's destination.
constexpr Dwords<6> copy_clock(std::uint64_t address) {
  constexpr arch::Field source{3, 0};
  constexpr arch::Field is_64_bits{16};
  constexpr std::uint32_t gpu_clock = 9;
  return packet(Opcode::copy_data,
                source(gpu_clock) | is_64_bits(true) | to_memory(Write::confirmed), 0, 0,
                arch::low_dword(address), arch::high_dword(address));
}

// After kfdtest's PM4IndirectBufPacket::InitPacket.
constexpr Dwords<4> indirect_buffer(std::uint64_t address, std::uint32_t dwords) {
  constexpr arch::Field size{19, 0};
  constexpr arch::Field valid{23};
  return packet(Opcode::indirect_buffer, arch::low_dword(address), arch::high_dword(address),
                size(dwords) | valid(true));
}

/// Throws unless one INDIRECT_BUFFER packet can name this buffer.
void require_indirect_buffer(std::uint64_t address, std::size_t dwords);

}  // namespace barewave::pm4
