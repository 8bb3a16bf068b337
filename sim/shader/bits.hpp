#pragma once

#include <bit>
#include <type_traits>

#include "shader/types.hpp"

namespace sim::shader {

template <class T>
inline constexpr unsigned width_of = sizeof(T) * 8;

constexpr u64 low_bits(unsigned count) { return count >= 64 ? ~u64{0} : (u64{1} << count) - 1; }

// Bits high:low, as the hardware documents write them.
constexpr u32 bits(u64 value, unsigned high, unsigned low) {
  return static_cast<u32>((value >> low) & low_bits(high - low + 1));
}

constexpr bool bit(u64 value, unsigned index) { return ((value >> index) & 1) != 0; }

constexpr i64 sign_extend(u64 value, unsigned width) {
  return static_cast<i64>(value << (64 - width)) >> (64 - width);
}

constexpr u32 low_word(u64 value) { return static_cast<u32>(value); }
constexpr u32 high_word(u64 value) { return static_cast<u32>(value >> 32); }
constexpr u64 join_words(u32 low, u32 high) { return low | u64{high} << 32; }
constexpr u32 join_halves(u32 low, u32 high) { return (low & 0xFFFF) | high << 16; }

// The indices of a mask's set bits, lowest first: `for (unsigned lane : SetBits(exec))`.
class SetBits {
 public:
  explicit constexpr SetBits(u64 mask) : mask_(mask) {}

  constexpr SetBits begin() const { return *this; }
  constexpr SetBits end() const { return SetBits(0); }
  constexpr unsigned operator*() const { return static_cast<unsigned>(std::countr_zero(mask_)); }
  constexpr void operator++() { mask_ &= mask_ - 1; }
  constexpr bool operator==(const SetBits&) const = default;

 private:
  u64 mask_;
};

}  // namespace sim::shader
