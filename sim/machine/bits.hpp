#pragma once

#include <cstdint>

namespace sim {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;

/// Bits `high` down to `low` of a dword.
struct BitField {
  unsigned high;
  unsigned low = high;

  constexpr u32 of(u32 word) const { return (word >> low) & (~0U >> (31 - (high - low))); }
  constexpr bool is_set(u32 word) const { return of(word) != 0; }
  constexpr u32 with(u64 value) const { return (static_cast<u32>(value) & of(~0U)) << low; }
  constexpr u32 mask() const { return with(~0U); }
};

constexpr u32 low_half(u64 value) { return static_cast<u32>(value); }
constexpr u32 high_half(u64 value) { return static_cast<u32>(value >> 32); }
constexpr u64 from_halves(u32 low, u32 high) { return low | u64{high} << 32; }

constexpr u32 units_of(u32 unit, u32 amount) {
  return amount / unit + (amount % unit != 0 ? 1 : 0);
}

}  // namespace sim
