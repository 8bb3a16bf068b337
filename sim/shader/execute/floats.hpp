// The float formats, and the operations on them that the host would get wrong or flag.
#pragma once

#include <cmath>

#include "shader/bits.hpp"

namespace sim::shader {

struct SmallFormat {
  unsigned exponent_bits;
  unsigned mantissa_bits;
  bool has_infinity = true;  // Without one, only the all-ones pattern is NaN.
};

float widen(u32 value, SmallFormat format);
// Rounds in the thread's rounding mode, and raises its flags.
u32 narrow(double value, SmallFormat format);

// Arithmetic happens in float, which is wide enough that rounding twice changes nothing.
template <class Storage, SmallFormat Format>
struct SmallFloat {
  SmallFloat() = default;
  explicit SmallFloat(double value) : pattern(static_cast<Storage>(narrow(value, Format))) {}
  operator float() const { return widen(pattern, Format); }

  Storage pattern;
};

using Half = SmallFloat<u16, SmallFormat{5, 10}>;
using BrainFloat = SmallFloat<u16, SmallFormat{8, 7}>;
using Fp8 = SmallFloat<u8, SmallFormat{4, 3, false}>;
using Bf8 = SmallFloat<u8, SmallFormat{5, 2}>;

template <class T>
struct Pair {
  T low;
  T high;
};

template <class T>
using BitsOf = std::conditional_t<
    sizeof(T) == 1, u8,
    std::conditional_t<sizeof(T) == 2, u16, std::conditional_t<sizeof(T) == 4, u32, u64>>>;

template <class T>
constexpr BitsOf<T> to_bits(T value) {
  return std::bit_cast<BitsOf<T>>(value);
}

// Takes as many low bits as T has.
template <class T, class Word>
constexpr T from_bits(Word value) {
  return std::bit_cast<T>(static_cast<BitsOf<T>>(value));
}

// For Half, float and double.
template <class T>
struct Layout {
  using Bits = BitsOf<T>;
  static constexpr int mantissa_bits = sizeof(T) == 2 ? 10 : sizeof(T) == 4 ? 23 : 52;
  static constexpr Bits sign = Bits{1} << (width_of<T> - 1);
  static constexpr Bits magnitude = sign - 1;
  static constexpr Bits smallest_normal = Bits{1} << mantissa_bits;
  static constexpr Bits infinity = sign - smallest_normal;
  static constexpr Bits quiet = smallest_normal >> 1;
  static constexpr Bits default_nan = sign | infinity | quiet;
  static constexpr int bias = static_cast<int>(infinity >> (mantissa_bits + 1));
};

template <class T>
constexpr BitsOf<T> magnitude(T value) {
  return to_bits(value) & Layout<T>::magnitude;
}
template <class T>
constexpr int biased_exponent(T value) {
  return static_cast<int>(magnitude(value) >> Layout<T>::mantissa_bits);
}
template <class T>
constexpr bool is_negative(T value) {
  return (to_bits(value) & Layout<T>::sign) != 0;
}
template <class T>
constexpr bool is_zero(T value) {
  return magnitude(value) == 0;
}
template <class T>
constexpr bool is_infinite(T value) {
  return magnitude(value) == Layout<T>::infinity;
}
template <class T>
constexpr bool is_nan(T value) {
  return magnitude(value) > Layout<T>::infinity;
}
template <class T>
constexpr bool is_signalling(T value) {
  return is_nan(value) && (to_bits(value) & Layout<T>::quiet) == 0;
}
template <class T>
constexpr T quieted(T value) {
  return from_bits<T>(to_bits(value) | Layout<T>::quiet);
}
template <class T>
constexpr T with_sign(BitsOf<T> size, bool negative) {
  return from_bits<T>(negative ? size | Layout<T>::sign : size);
}
template <class T>
constexpr T flushed(T value) {
  return biased_exponent(value) == 0 ? with_sign<T>(0, is_negative(value)) : value;
}

// Like `<`, but -0 comes before +0. Not for NaNs.
template <class T>
constexpr bool comes_before(T a, T b) {
  using Signed = std::make_signed_t<BitsOf<T>>;
  const auto key = [](T value) {
    return static_cast<Signed>(is_negative(value) ? ~magnitude(value) : magnitude(value));
  };
  return key(a) < key(b);
}

// IEEE 754's minimumNumber and maximumNumber: a NaN loses to a number.
template <class T>
constexpr T min_number(T a, T b) {
  if (is_nan(a)) return is_nan(b) ? quieted(a) : b;
  return is_nan(b) || comes_before(a, b) ? a : b;
}
template <class T>
constexpr T max_number(T a, T b) {
  if (is_nan(a)) return is_nan(b) ? quieted(a) : b;
  return is_nan(b) || comes_before(b, a) ? a : b;
}

}  // namespace sim::shader
