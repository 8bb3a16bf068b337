// SDMA encoders. Each gives a whole packet, and trusts its caller to pass values that fit.
// Each names the function that it follows in ROCr's amd_blit_sdma.cpp.
#pragma once

#include <array>
#include <cstdint>

#include "arch/bits.hpp"

namespace barewave::sdma {

/// Unlike in PM4, a zero dword is a NOP.
enum class Opcode : std::uint32_t {
  nop = 0,
  copy = 1,
  fence = 5,
  trap = 6,
  cache_control = 17,
};

/// The most that one copy packet moves on every generation.
inline constexpr std::uint64_t max_packet_bytes = 0x3FFFE0;

constexpr std::uint32_t header(Opcode opcode) { return static_cast<std::uint32_t>(opcode); }

// After BlitSdma::BuildCopyCommand.
constexpr std::array<std::uint32_t, 7> copy(std::uint64_t to, std::uint64_t from,
                                            std::uint64_t bytes) {
  return {header(Opcode::copy),  arch::low_dword(bytes - 1), 0,
          arch::low_dword(from), arch::high_dword(from),     arch::low_dword(to),
          arch::high_dword(to)};
}

/// Writes a dword of system memory once the earlier packets are done. After
/// BlitSdma::BuildFenceCommand.
constexpr std::array<std::uint32_t, 4> fence(std::uint64_t address, std::uint32_t value,
                                             bool has_system_bit) {
  constexpr arch::Field memory_type{18, 16};
  constexpr arch::Field in_system_memory{20};
  constexpr std::uint32_t uncached = 3;
  return {header(Opcode::fence) | memory_type(uncached) | in_system_memory(has_system_bit),
          arch::low_dword(address), arch::high_dword(address), value};
}

/// Raises an interrupt that carries an event's id. After BlitSdma::BuildTrapCommand.
constexpr std::array<std::uint32_t, 2> trap(std::uint32_t event_id) {
  return {header(Opcode::trap), arch::Field{27, 0}(event_id)};
}

enum class CacheAction { write_back, write_back_and_invalidate };

/// Acts on the shaders' caches, over all memory. After BlitSdma::BuildGCRCommand.
constexpr std::array<std::uint32_t, 5> cache_control(CacheAction action) {
  constexpr arch::Field sub_opcode{15, 8};
  constexpr std::uint32_t from_user_queue = 1;
  constexpr arch::Field write_back_scalar{22};
  constexpr arch::Field invalidate_scalar{23};
  constexpr arch::Field invalidate_vector{24};
  constexpr arch::Field invalidate_l1{25};
  constexpr arch::Field invalidate_l2{30};
  constexpr arch::Field write_back_l2{31};
  const bool invalidate = action == CacheAction::write_back_and_invalidate;
  return {header(Opcode::cache_control) | sub_opcode(from_user_queue), 0,
          write_back_scalar(true) | write_back_l2(true) | invalidate_scalar(invalidate) |
              invalidate_vector(invalidate) | invalidate_l1(invalidate) | invalidate_l2(invalidate),
          0, 0};
}

}  // namespace barewave::sdma
