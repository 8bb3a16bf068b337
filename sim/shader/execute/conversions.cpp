// Conversions between number formats.
#include "shader/decode/table.hpp"
#include "shader/execute/float_environment.hpp"
#include "shader/execute/lane_kernel.hpp"

namespace sim::shader {
namespace {

template <class To, class From>
To convert(From value) {
  return static_cast<To>(value);
}

float widen_half(Half value) { return is_nan(value) ? quieted(value) : value; }
float widen_high_half(Pair<Half> values) { return widen_half(values.high); }

// Truncates and saturates; a NaN gives zero.
template <class Integer, class From>
Integer to_integer(From value) {
  using Limits = std::numeric_limits<Integer>;
  if (is_nan(value)) return 0;
  return static_cast<Integer>(std::clamp<double>(value, Limits::min(), Limits::max()));
}

i32 floor_to_integer(float value) { return to_integer<i32>(std::floor(value)); }
i32 nearest_integer(float value) { return to_integer<i32>(std::floor(double{value} + 0.5)); }

// Maps 0..1, or -1..1 for a signed result, onto the integer's range.
template <class Integer, class From>
Integer to_normalised(From value) {
  if (is_nan(value)) return 0;
  const double unit = std::clamp<double>(value, std::is_signed_v<Integer> ? -1 : 0, 1);
  return static_cast<Integer>(::roundeven(unit * std::numeric_limits<Integer>::max()));
}

template <class To, class From>
To saturated(From value) {
  return saturate<To>(value);
}

template <class From, auto Function>
u32 pack(From low, From high) {
  return join_halves(to_bits(Function(low)), to_bits(Function(high)));
}

u32 pack_toward_zero(float low, float high) {
  const RoundingScope rounding(Rounding::toward_zero);
  return join_halves(to_bits(Half(low)), to_bits(Half(high)));
}

template <unsigned Index>
float byte_to_float(u32 bytes) {
  return static_cast<float>(bits(bytes, 8 * Index + 7, 8 * Index));
}

float sixteenths(u32 value) { return static_cast<float>(sign_extend(value, 4)) / 16; }

u32 insert_as_byte(float value, u32 index, u32 bytes) {
  const unsigned shift = index % 4 * 8;
  return (bytes & ~(0xFFU << shift)) | u32{to_integer<u8>(value)} << shift;
}

template <class Byte>
u64 unpack_bytes(u16 bytes) {
  return join_words(to_bits<float>(from_bits<Byte>(bytes)),
                    to_bits<float>(from_bits<Byte>(bytes >> 8)));
}

template <class Byte>
u16 pack_bytes(float low, float high) {
  return static_cast<u16>(to_bits(Byte(low)) | to_bits(Byte(high)) << 8);
}

// Adds random bits below the last place that is kept, and truncates.
template <class Byte, unsigned KeptBits>
Byte round_stochastically(float value, u32 random) {
  if (is_nan(value) || is_infinite(value)) return Byte(value);
  const u32 dropped = low_word(low_bits(Layout<float>::mantissa_bits - KeptBits));
  return Byte(from_bits<float>((to_bits(value) + (random >> (9 + KeptBits))) & ~dropped));
}

// An instruction that the scalar unit has too.
void add_both(Table& table, const std::string& stem, Opcode vector, Opcode scalar,
              const Semantics& semantics) {
  table.add("v_" + stem, vector, semantics);
  table.add("s_" + stem, scalar.since_gfx11_5(), semantics);
}

void define_single(Table& table) {
  add_both(table, "cvt_f32_i32", vop1(5), sop1(100), vectorised<convert<float, i32>>);
  add_both(table, "cvt_f32_u32", vop1(6), sop1(101), vectorised<convert<float, u32>>);
  add_both(table, "cvt_u32_f32", vop1(7), sop1(103), each_lane<to_integer<u32, float>>);
  add_both(table, "cvt_i32_f32", vop1(8), sop1(102), each_lane<to_integer<i32, float>>);
  add_both(table, "cvt_f16_f32", vop1(10), sop1(104), each_lane<convert<Half, float>>);
  add_both(table, "cvt_f32_f16", vop1(11), sop1(105), each_lane<widen_half>);
  table.add("s_cvt_hi_f32_f16", sop1(106).since_gfx11_5(), each_lane<widen_high_half>);
  table.add("v_cvt_nearest_i32_f32", vop1(12), each_lane<nearest_integer>);
  table.add("v_cvt_floor_i32_f32", vop1(13), each_lane<floor_to_integer>);
  table.add("v_cvt_off_f32_i4", vop1(14), each_lane<sixteenths>);
  table.add("v_cvt_f32_ubyte0", vop1(17), each_lane<byte_to_float<0>>);
  table.add("v_cvt_f32_ubyte1", vop1(18), each_lane<byte_to_float<1>>);
  table.add("v_cvt_f32_ubyte2", vop1(19), each_lane<byte_to_float<2>>);
  table.add("v_cvt_f32_ubyte3", vop1(20), each_lane<byte_to_float<3>>);
  table.add("v_cvt_i32_f64", vop1(3), each_lane<to_integer<i32, double>>);
  table.add("v_cvt_u32_f64", vop1(21), each_lane<to_integer<u32, double>>);
  table.add("v_cvt_f64_i32", vop1(4), each_lane<convert<double, i32>>);
  table.add("v_cvt_f64_u32", vop1(22), each_lane<convert<double, u32>>);
  table.add("v_cvt_f32_f64", vop1(15), each_lane<convert<float, double>>);
  table.add("v_cvt_f64_f32", vop1(16), each_lane<convert<double, float>>);
  table.add("v_cvt_f16_u16", vop1(80), each_lane<convert<Half, u16>>);
  table.add("v_cvt_f16_i16", vop1(81), each_lane<convert<Half, i16>>);
  table.add("v_cvt_u16_f16", vop1(82), each_lane<to_integer<u16, Half>>);
  table.add("v_cvt_i16_f16", vop1(83), each_lane<to_integer<i16, Half>>);
  table.add("v_cvt_norm_i16_f16", vop1(99), each_lane<to_normalised<i16, Half>>);
  table.add("v_cvt_norm_u16_f16", vop1(100), each_lane<to_normalised<u16, Half>>);
  table.add("v_cvt_i32_i16", vop1(106), each_lane<convert<i32, i16>>);
  table.add("v_cvt_u32_u16", vop1(107), each_lane<convert<u32, u16>>);
}

void define_packing(Table& table) {
  add_both(table, "cvt_pk_rtz_f16_f32", vop2(47), sop2(72), each_lane<pack_toward_zero>);
  table.add("v_pack_b32_f16", vop3(785), each_lane<pack<Half, convert<Half, Half>>>);
  table.add("v_cvt_pk_u8_f32", vop3(550), each_lane<insert_as_byte>);
  table.add("v_cvt_pk_i16_f32", vop3(774), each_lane<pack<float, to_integer<i16, float>>>);
  table.add("v_cvt_pk_u16_f32", vop3(775), each_lane<pack<float, to_integer<u16, float>>>);
  table.add("v_cvt_pk_norm_i16_f16", vop3(786), each_lane<pack<Half, to_normalised<i16, Half>>>);
  table.add("v_cvt_pk_norm_u16_f16", vop3(787), each_lane<pack<Half, to_normalised<u16, Half>>>);
  table.add("v_cvt_pk_norm_i16_f32", vop3(801), each_lane<pack<float, to_normalised<i16, float>>>);
  table.add("v_cvt_pk_norm_u16_f32", vop3(802), each_lane<pack<float, to_normalised<u16, float>>>);
  table.add("v_cvt_pk_u16_u32", vop3(803), each_lane<pack<u32, saturated<u16, u32>>>);
  table.add("v_cvt_pk_i16_i32", vop3(804), each_lane<pack<i32, saturated<i16, i32>>>);
}

void define_8_bit_floats(Table& table) {
  table.add("v_cvt_f32_fp8", vop1(108).gfx12(), each_lane<convert<float, Fp8>>);
  table.add("v_cvt_f32_bf8", vop1(109).gfx12(), each_lane<convert<float, Bf8>>);
  table.add("v_cvt_pk_f32_fp8", vop1(110).gfx12(), each_lane<unpack_bytes<Fp8>>);
  table.add("v_cvt_pk_f32_bf8", vop1(111).gfx12(), each_lane<unpack_bytes<Bf8>>);
  table.add("v_cvt_pk_fp8_f32", vop3(873).gfx12(), each_lane<pack_bytes<Fp8>>);
  table.add("v_cvt_pk_bf8_f32", vop3(874).gfx12(), each_lane<pack_bytes<Bf8>>);
  table.add("v_cvt_sr_fp8_f32", vop3(875).gfx12(), each_lane<round_stochastically<Fp8, 3>>);
  table.add("v_cvt_sr_bf8_f32", vop3(876).gfx12(), each_lane<round_stochastically<Bf8, 2>>);
}

}  // namespace

void define_conversions(Table& table) {
  define_single(table);
  define_packing(table);
  define_8_bit_floats(table);
}

}  // namespace sim::shader
