// Vector work is done 32 lanes at a time, so that a wave64 takes two passes, as on hardware. The
// loops here have a fixed length and no branches, which is what lets compilers vectorise them.
#pragma once

#include <emmintrin.h>

#include <array>
#include <cstring>

#include "shader/types.hpp"

namespace sim::shader {

inline constexpr unsigned row_lanes = 32;
inline constexpr u32 whole_row = 0xFFFF'FFFF;

struct alignas(64) Row : std::array<u32, row_lanes> {};

// A table, because older hosts cannot shift each element by its own amount.
inline constexpr Row lane_bit = [] {
  Row row{};
  for (unsigned lane = 0; lane < row_lanes; ++lane) row[lane] = 1U << lane;
  return row;
}();

// All ones if the lane is in the mask.
inline u32 lane_selector(u32 mask, unsigned lane) { return (mask & lane_bit[lane]) != 0 ? ~0U : 0; }

// A bit for each lane that holds all ones. Compilers do not find this way by themselves.
inline u32 mask_of(const Row& flags) {
  const auto* quads = reinterpret_cast<const __m128i*>(flags.data());
  const auto sixteen = [](const __m128i* from) {
    return static_cast<u32>(_mm_movemask_epi8(
        _mm_packs_epi16(_mm_packs_epi32(from[0], from[1]), _mm_packs_epi32(from[2], from[3]))));
  };
  return sixteen(quads) | sixteen(quads + 4) << 16;
}

inline void fill_row(u32* to, u32 value) {
  for (unsigned lane = 0; lane < row_lanes; ++lane) to[lane] = value;
}

// A loop would become a call to memmove.
inline void copy_row(u32* __restrict to, const u32* __restrict from) {
  using Half [[gnu::vector_size(64), gnu::may_alias]] = u32;
  reinterpret_cast<Half*>(to)[0] = reinterpret_cast<const Half*>(from)[0];
  reinterpret_cast<Half*>(to)[1] = reinterpret_cast<const Half*>(from)[1];
}

// Puts the low bits of `from` into the `field` bits, which start at `shift`, of the active lanes.
inline void merge_row(u32* __restrict to, const u32* __restrict from, u32 active, u32 field = ~0U,
                      unsigned shift = 0) {
  for (unsigned lane = 0; lane < row_lanes; ++lane) {
    const u32 changed = lane_selector(active, lane) & field;
    to[lane] = (to[lane] & ~changed) | ((from[lane] << shift) & changed);
  }
}

}  // namespace sim::shader
