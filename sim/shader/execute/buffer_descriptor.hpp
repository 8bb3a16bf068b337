#pragma once

#include "shader/execute/context.hpp"

namespace sim::shader {

// The four SGPRs that describe a buffer.
struct BufferDescriptor {
  enum class RangeCheck : u8 { index_and_offset, index, none, raw };

  BufferDescriptor(const Wave& wave, const Operand& sgprs) {
    if (!sgprs.present()) return;
    const u64 first = wave.pair(sgprs.index);
    const u32 last = wave.sgpr[sgprs.index + 3U];
    base = first & low_bits(48);
    stride = bits(first, 61, 48);
    swizzle_bytes = bits(first, 63, 62) == 0 ? 0 : 2U << bits(first, 63, 62);
    records = wave.sgpr[sgprs.index + 2U];
    selectors = bits(last, 11, 0);
    format = bits(last, 17, 12);
    swizzle_indices = 8U << bits(last, 22, 21);
    adds_lane_id = bit(last, 23);
    range_check = static_cast<RangeCheck>(bits(last, 29, 28));
  }

  u64 base = 0;
  u32 stride = 0;
  u32 records = 0;
  u32 selectors = 0;  // Three bits for each of x, y, z and w.
  u32 format = 0;
  u32 swizzle_bytes = 0;  // So many bytes of each of so many records are interleaved.
  u32 swizzle_indices = 8;
  bool adds_lane_id = false;
  RangeCheck range_check = RangeCheck::index_and_offset;
};

}  // namespace sim::shader
