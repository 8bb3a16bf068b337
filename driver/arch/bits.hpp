#pragma once

#include <cstdint>

namespace barewave::arch {

/// Bits `high` down to `low` of a dword, as the hardware documents write them.
struct Field {
  unsigned high;
  unsigned low = high;

  constexpr std::uint32_t max() const { return ~0U >> (31 - (high - low)); }
  constexpr std::uint32_t mask() const { return max() << low; }
  constexpr std::uint32_t get(std::uint32_t word) const { return (word >> low) & max(); }

  /// The value moved into the field's place. Takes integers, booleans and enums.
  template <class T>
  constexpr std::uint32_t operator()(T value) const {
    return (static_cast<std::uint32_t>(value) & max()) << low;
  }
};

constexpr std::uint32_t low_dword(std::uint64_t value) { return static_cast<std::uint32_t>(value); }
constexpr std::uint32_t high_dword(std::uint64_t value) { return low_dword(value >> 32); }
constexpr std::uint64_t join_dwords(std::uint32_t low, std::uint32_t high) {
  return low | std::uint64_t{high} << 32;
}

constexpr std::uint64_t divide_up(std::uint64_t value, std::uint64_t divisor) {
  return (value + divisor - 1) / divisor;
}
constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t multiple) {
  return divide_up(value, multiple) * multiple;
}

inline constexpr std::uint64_t page_bytes = 4096;

}  // namespace barewave::arch
