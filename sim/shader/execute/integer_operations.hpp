// Integer operations that the scalar and vector units share.
#pragma once

#include "shader/execute/operation.hpp"

namespace sim::shader::op {

template <class T>
T copy(T a) {
  return a;
}

template <class T>
T bit_not(T a) {
  return static_cast<T>(~a);
}

template <class T>
T bit_and(T a, T b) {
  return a & b;
}

template <class T>
T bit_or(T a, T b) {
  return a | b;
}

template <class T>
T bit_xor(T a, T b) {
  return a ^ b;
}

template <class T>
T bit_xnor(T a, T b) {
  return ~(a ^ b);
}

template <class T>
T min(T a, T b) {
  return a < b ? a : b;
}

template <class T>
T max(T a, T b) {
  return a < b ? b : a;
}

template <class T>
T multiply(T a, T b) {
  return static_cast<T>(static_cast<u64>(a) * static_cast<u64>(b));
}

inline u32 multiply_high_u32(u32 a, u32 b) { return high_word(u64{a} * b); }
inline u32 multiply_high_i32(i32 a, i32 b) { return high_word(static_cast<u64>(i64{a} * b)); }

template <class T>
T shift_left(T value, u32 count) {
  return static_cast<T>(value << count % width_of<T>);
}

// Arithmetic for a signed T.
template <class T>
T shift_right(T value, u32 count) {
  return static_cast<T>(value >> count % width_of<T>);
}

template <class T>
T reverse_bits(T value) {
  T reversed = 0;
  for (unsigned index : SetBits(value)) reversed |= T{1} << (width_of<T> - 1 - index);
  return reversed;
}

// These three give -1 when there is no bit to find.
template <class T>
i32 trailing_zeros(T value) {
  return value == 0 ? -1 : std::countr_zero(value);
}

template <class T>
i32 leading_zeros(T value) {
  return value == 0 ? -1 : std::countl_zero(value);
}

template <class T>
i32 leading_sign_bits(T value) {
  return leading_zeros(to_bits<T>(value < 0 ? ~value : value));
}

template <class T>
T field_mask(u32 width, u32 offset) {
  return shift_left(static_cast<T>(low_bits(width % width_of<T>)), offset);
}

// A signed T extends the field's top bit.
template <class T>
T extract_field(T value, u32 offset, u32 width) {
  const T shifted = shift_right(value, offset);
  if (width == 0) return 0;
  if (width >= width_of<T>) return shifted;
  const u32 spare = width_of<T> - width;
  return shift_right(shift_left(shifted, spare), spare);
}

// A comparison is the set of relations for which it holds. The vector opcodes number them so.
namespace relation {
inline constexpr u32 less = 1;
inline constexpr u32 equal = 2;
inline constexpr u32 greater = 4;
inline constexpr u32 unordered = 8;
}  // namespace relation

template <class T>
Bit compare(T a, T b, Parameter accepted) {
  const u32 unequal = a < b ? relation::less : relation::greater;
  return {((a == b ? relation::equal : unequal) & accepted.value) != 0};
}

}  // namespace sim::shader::op
