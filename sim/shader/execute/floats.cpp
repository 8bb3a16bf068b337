#include "shader/execute/floats.hpp"

#include <algorithm>

#include "shader/execute/float_environment.hpp"

namespace sim::shader {
namespace {

int bias_of(SmallFormat format) { return (1 << (format.exponent_bits - 1)) - 1; }
u32 sign_of(SmallFormat format) { return 1U << (format.exponent_bits + format.mantissa_bits); }

// The first pattern that is not a number: infinity, or NaN in a format that has none.
u32 first_special(SmallFormat format) {
  return sign_of(format) - (format.has_infinity ? 1U << format.mantissa_bits : 1);
}

double power_of_two(int exponent) {
  return from_bits<double>(static_cast<u64>(exponent + Layout<double>::bias) << 52);
}

u32 overflowed(double value, SmallFormat format) {
  // Overflowing on the host raises the flags, and shows which way this rounding mode goes.
  const volatile double huge = std::copysign(power_of_two(1023), value);
  const bool to_infinity = is_infinite(huge * 2);
  const bool saturates = half_overflow_saturates && format.exponent_bits < 8;
  return first_special(format) - (to_infinity && !saturates ? 0 : 1);
}

u32 narrow_magnitude(double value, SmallFormat format) {
  const auto mantissa_bits = static_cast<int>(format.mantissa_bits);
  if (is_infinite(value)) return first_special(format);
  if (is_nan(value)) {
    const u32 payload = bits(to_bits(quieted(value)), 51, 52 - format.mantissa_bits);
    return first_special(format) | payload;
  }

  const int lowest = 1 - bias_of(format);
  const int true_exponent = biased_exponent(value) - Layout<double>::bias;
  if (true_exponent > bias_of(format) + 1) return overflowed(value, format);
  const int exponent = std::max(true_exponent, lowest);

  // In this sum, the last place of a double is the last place of the small format.
  const double shifter = std::copysign(power_of_two(exponent - mantissa_bits + 52), value);
  const double sum = value + shifter;
  if (true_exponent < lowest && sum - shifter != value) raise_float_flags(maths::underflow);
  const auto significand = static_cast<u32>(to_bits(sum) - to_bits(shifter));
  const u32 pattern = (static_cast<u32>(exponent - lowest) << mantissa_bits) + significand;
  return pattern < first_special(format) ? pattern : overflowed(value, format);
}

}  // namespace

float widen(u32 value, SmallFormat format) {
  const bool negative = (value & sign_of(format)) != 0;
  const u32 size = value & (sign_of(format) - 1);
  const u32 aligned = size << (23 - format.mantissa_bits);
  if (size >= first_special(format)) {
    return with_sign<float>(aligned | Layout<float>::infinity, negative);
  }
  if (size >> format.mantissa_bits != 0) {
    const auto rebias = static_cast<u32>(Layout<float>::bias - bias_of(format)) << 23;
    return with_sign<float>(aligned + rebias, negative);
  }
  const double unit = power_of_two(1 - bias_of(format) - static_cast<int>(format.mantissa_bits));
  return with_sign<float>(to_bits(static_cast<float>(size * unit)), negative);
}

u32 narrow(double value, SmallFormat format) {
  return narrow_magnitude(value, format) | (is_negative(value) ? sign_of(format) : 0);
}

}  // namespace sim::shader
