// Rounding, exponents, transcendental functions and the steps of a division. Where hardware
// approximates, the result here is the correctly rounded one, or very nearly.
#include <numbers>

#include "shader/decode/table.hpp"
#include "shader/execute/float_environment.hpp"
#include "shader/execute/lane_kernel.hpp"
#include "shader/execute/vector_unit.hpp"

namespace sim::shader {
namespace {

// A function of doubles serves all three formats.
template <class T, double (*Function)(double)>
T apply(T value) {
  return is_nan(value) ? quieted(value) : static_cast<T>(Function(value));
}

double invalid_operation() {
  raise_float_flags(maths::invalid);
  return from_bits<double>(Layout<double>::default_nan);
}

double round_down(double x) { return std::floor(x); }
double round_up(double x) { return std::ceil(x); }
double truncate(double x) { return std::trunc(x); }
double round_to_even(double x) { return ::roundeven(x); }
double reciprocal(double x) { return 1 / x; }
double square_root(double x) { return std::sqrt(x); }
double reciprocal_root(double x) { return 1 / std::sqrt(x); }
double power_of_two(double x) { return std::exp2(x); }
double logarithm(double x) { return x < 0 ? invalid_operation() : std::log2(x); }

// Angles are in turns. Folding them first makes the multiples of a quarter turn exact.
double sine(double turns) {
  if (is_infinite(turns)) return invalid_operation();
  if (is_zero(turns)) return turns;
  double folded = turns - round_to_even(turns);
  if (std::abs(folded) > 0.25) folded = std::copysign(0.5, folded) - folded;
  return std::sin(folded * 2 * std::numbers::pi);
}

double cosine(double turns) {
  if (is_infinite(turns)) return invalid_operation();
  return sine(0.25 - std::abs(turns - round_to_even(turns)));
}

double mantissa(double x) {
  int ignored = 0;
  return std::frexp(x, &ignored);
}

template <class Result, class T>
Result exponent(T value) {
  int power = 0;
  if (!is_infinite(value) && !is_nan(value)) std::frexp(double{value}, &power);
  return static_cast<Result>(power);
}

// Never 1, however small a negative input is.
template <class T>
T fraction(T value) {
  const T largest = from_bits<T>(to_bits(static_cast<T>(1)) - 1);
  const auto result = static_cast<T>(value - round_down(value));
  return is_nan(result) ? result : min_number(result, largest);
}

template <class T, class Exponent>
T scale(T value, Exponent power) {
  // Beyond this a float or half overflows or vanishes anyway, and within it a double does not.
  constexpr int limit = sizeof(T) == 8 ? 4096 : 512;
  return static_cast<T>(std::ldexp(double{value}, std::clamp<int>(power, -limit, limit)));
}

// Division is a Newton iteration between v_div_scale and v_div_fmas. The first scales operands
// that would overflow or lose bits on the way, and sets the lane's bit if that scales the quotient;
// the second undoes it.
template <class T>
struct Division {
  static constexpr bool is_double = sizeof(T) == 8;
  static constexpr int step = is_double ? 128 : 64;
  static constexpr int widest_exponent_gap = is_double ? 768 : 96;
  static constexpr int tiny_numerator = is_double ? 53 : 23;

  static WithBit<T> prescale(T value, T denominator, T numerator) {
    const int gap = biased_exponent(numerator) - biased_exponent(denominator);
    const bool lopsided = std::abs(gap) >= widest_exponent_gap;
    const bool tiny_reciprocal = biased_exponent(denominator) >= 2 * Layout<T>::bias - 1;
    if (is_zero(numerator) || is_zero(denominator)) {
      return {from_bits<T>(Layout<T>::default_nan), lopsided};
    }
    if (lopsided) {
      const T scaled_operand = gap > 0 || tiny_reciprocal ? denominator : numerator;
      if (to_bits(value) != to_bits(scaled_operand)) return {value, true};
      return {scale(value, tiny_reciprocal ? -step : step), true};
    }
    if (tiny_reciprocal) return {scale(value, -step), false};
    const bool tiny =
        biased_exponent(denominator) == 0 || biased_exponent(numerator) <= tiny_numerator;
    return {tiny ? scale(value, step) : value, false};
  }

  // A quotient that becomes denormal must be rounded only once.
  static T fuse_and_unscale(T a, T b, T c, Bit scaled) {
    if (!scaled.set) return std::fma(a, b, c);
    using Wider = std::conditional_t<is_double, __float128, double>;
    const Wider factor = std::ldexp(1.0, biased_exponent(c) > Layout<T>::bias ? step : -step);
    return static_cast<T>((Wider{a} * b + c) * factor);
  }
};

template <class T>
T fix_quotient(T quotient, T denominator, T numerator) {
  using Format = Layout<T>;
  const bool negative = is_negative(numerator) != is_negative(denominator);
  if (is_nan(numerator)) return quieted(numerator);
  if (is_nan(denominator)) return quieted(denominator);
  if ((is_zero(denominator) && is_zero(numerator)) ||
      (is_infinite(denominator) && is_infinite(numerator))) {
    raise_float_flags(maths::invalid);
    return from_bits<T>(Format::default_nan);
  }
  if (is_zero(denominator) && !is_infinite(numerator)) raise_float_flags(maths::divide_by_zero);
  if (is_zero(denominator) || is_infinite(numerator))
    return with_sign<T>(Format::infinity, negative);
  if (is_infinite(denominator) || is_zero(numerator)) return with_sign<T>(0, negative);
  const int gap = biased_exponent(numerator) - biased_exponent(denominator);
  if (gap < -(Format::bias + Format::mantissa_bits)) return with_sign<T>(0, negative);
  // With finite operands, a NaN means that the iteration overflowed.
  return with_sign<T>(is_nan(quotient) ? Format::infinity : magnitude(quotient), negative);
}

// The first 1201 bits of 2 / pi.
constexpr std::array<u64, 19> two_over_pi{
    0xA2F9836E4E441529, 0xFC2757D1F534DDC0, 0xDB6295993C439041, 0xFE5163ABDEBBC561,
    0xB7246E3A424DD2E0, 0x06492EEA09D1921C, 0xFE1DEB1CB129A73E, 0xE88235F52EBB4484,
    0xE99C7026B45F7E41, 0x3991D639835339F4, 0x9C845F8BBDF9283B, 0x1FF897FFDE05980F,
    0xEF2F118B5A0A6D1F, 0x6D367ECF27CB09B7, 0x4F463F669E5FEA2D, 0x7527BAC7EBE5F17B,
    0x3D0739F78A5292EA, 0x6BFB5FB11F8D5D08, 0x56033046FC7B0000};

// The 53 bits of 2 / pi that reducing `angle` needs at step `segment`.
double reduction_factor(double angle, u32 segment) {
  const int power = biased_exponent(angle);
  const unsigned first = segment % 32 * 53 + static_cast<unsigned>(std::max(power - 1077, 0));
  u64 window = 0;
  for (unsigned index = first; index < first + 53; ++index) {
    const bool set =
        index / 64 < two_over_pi.size() && bit(two_over_pi[index / 64], 63 - index % 64);
    window = window << 1 | u64{set};
  }
  const int position = -53 - static_cast<int>(first) + (power >= 1968 ? 128 : 0);
  return std::ldexp(static_cast<double>(window), position);
}

// Integer division starts with this reciprocal, which reports a zero as an integer exception.
void reciprocal_for_integers(Context& context, const Instruction& instruction) {
  context.collect_float_flags();
  vector_unit()(context, instruction);
  if ((take_float_flags() & maths::divide_by_zero) != 0)
    context.raise(maths::integer_divide_by_zero);
}

// The float versions of the transcendental functions never see or give a denormal.
template <double (*Function)(double)>
constexpr Semantics transcendental = each_lane<apply<float, Function>>.with(Denormals::flushed);

template <double (*Function)(double)>
void add_rounding(Table& table, const std::string& stem, std::array<unsigned, 3> f16_f32_f64,
                  unsigned scalar_f32) {
  constexpr unsigned to_scalar_f16 = 11;
  table.add("v_" + stem + "_f16", vop1(f16_f32_f64[0]), each_lane<apply<Half, Function>>);
  table.add("v_" + stem + "_f32", vop1(f16_f32_f64[1]), each_lane<apply<float, Function>>);
  table.add("v_" + stem + "_f64", vop1(f16_f32_f64[2]), each_lane<apply<double, Function>>);
  table.add("s_" + stem + "_f32", sop1(scalar_f32).since_gfx11_5(),
            each_lane<apply<float, Function>>);
  table.add("s_" + stem + "_f16", sop1(scalar_f32 + to_scalar_f16).since_gfx11_5(),
            each_lane<apply<Half, Function>>);
}

template <double (*Function)(double)>
void add_transcendental(Table& table, const std::string& stem, unsigned f16, unsigned f32,
                        unsigned scalar_f32) {
  const Semantics& half = each_lane<apply<Half, Function>>;
  table.add("v_" + stem + "_f16", vop1(f16), half);
  table.add("v_" + stem + "_f32", vop1(f32), transcendental<Function>);
  table.add("v_s_" + stem + "_f32", vop3(scalar_f32).gfx12(),
            transcendental<Function>.with(Form::scalar_result));
  table.add("v_s_" + stem + "_f16", vop3(scalar_f32 + 1).gfx12(), half.with(Form::scalar_result));
}

void define_rounding_and_exponents(Table& table) {
  add_rounding<round_up>(table, "ceil", {92, 34, 24}, 96);
  add_rounding<round_down>(table, "floor", {91, 36, 26}, 97);
  add_rounding<truncate>(table, "trunc", {93, 33, 23}, 98);
  add_rounding<round_to_even>(table, "rndne", {94, 35, 25}, 99);
  table.add("v_fract_f16", vop1(95), each_lane<fraction<Half>>);
  table.add("v_fract_f32", vop1(32), each_lane<fraction<float>>);
  table.add("v_fract_f64", vop1(62), each_lane<fraction<double>>);
  table.add("v_frexp_mant_f16", vop1(89), each_lane<apply<Half, mantissa>>);
  table.add("v_frexp_mant_f32", vop1(64), each_lane<apply<float, mantissa>>);
  table.add("v_frexp_mant_f64", vop1(61), each_lane<apply<double, mantissa>>);
  table.add("v_frexp_exp_i16_f16", vop1(90), each_lane<exponent<i16, Half>>);
  table.add("v_frexp_exp_i32_f32", vop1(63), each_lane<exponent<i32, float>>);
  table.add("v_frexp_exp_i32_f64", vop1(60), each_lane<exponent<i32, double>>);
  table.add("v_ldexp_f16", vop2(59), each_lane<scale<Half, i16>>);
  table.add("v_ldexp_f32", vop3(796), each_lane<scale<float, i32>>);
  table.add("v_ldexp_f64", vop3(811), each_lane<scale<double, i32>>);
}

void define_transcendentals(Table& table) {
  add_transcendental<power_of_two>(table, "exp", 88, 37, 640);
  add_transcendental<logarithm>(table, "log", 87, 39, 642);
  add_transcendental<reciprocal>(table, "rcp", 84, 42, 644);
  add_transcendental<reciprocal_root>(table, "rsq", 86, 46, 646);
  add_transcendental<square_root>(table, "sqrt", 85, 51, 648);
  Semantics for_integers = transcendental<reciprocal>;
  for_integers.execute = reciprocal_for_integers;
  table.add("v_rcp_iflag_f32", vop1(43), for_integers);
  table.add("v_rcp_f64", vop1(47), each_lane<apply<double, reciprocal>>);
  table.add("v_rsq_f64", vop1(49), each_lane<apply<double, reciprocal_root>>);
  table.add("v_sqrt_f64", vop1(52), each_lane<apply<double, square_root>>);
  table.add("v_sin_f16", vop1(96), each_lane<apply<Half, sine>>);
  table.add("v_cos_f16", vop1(97), each_lane<apply<Half, cosine>>);
  table.add("v_sin_f32", vop1(53), each_lane<apply<float, sine>>);
  table.add("v_cos_f32", vop1(54), each_lane<apply<float, cosine>>);
  table.add("v_trig_preop_f64", vop3(815), each_lane<reduction_factor>);
}

void define_division(Table& table) {
  table.add("v_div_scale_f32", vop3(764), each_lane<Division<float>::prescale>);
  table.add("v_div_scale_f64", vop3(765), each_lane<Division<double>::prescale>);
  // The residual that these take may be denormal, whatever MODE says.
  table.add(
      "v_div_fmas_f32", vop3(567),
      each_lane<Division<float>::fuse_and_unscale>.with(Form::implicit_vcc).with(Denormals::kept));
  table.add(
      "v_div_fmas_f64", vop3(568),
      each_lane<Division<double>::fuse_and_unscale>.with(Form::implicit_vcc).with(Denormals::kept));
  table.add("v_div_fixup_f16", vop3(596), each_lane<fix_quotient<Half>>);
  table.add("v_div_fixup_f32", vop3(551), each_lane<fix_quotient<float>>);
  table.add("v_div_fixup_f64", vop3(552), each_lane<fix_quotient<double>>);
}

}  // namespace

void define_float_functions(Table& table) {
  define_rounding_and_exponents(table);
  define_transcendentals(table);
  define_division(table);
}

}  // namespace sim::shader
