// Vector integer arithmetic and logic.
#include "shader/decode/table.hpp"
#include "shader/execute/integer_operations.hpp"
#include "shader/execute/lane_kernel.hpp"

namespace sim::shader {
namespace {

using namespace op;

template <class T>
T select(T if_clear, T if_set, Bit mask) {
  return mask.set ? if_set : if_clear;
}

template <class T>
Exact<T> add(T a, T b) {
  return {i64{a} + b};
}

template <class T>
Exact<T> subtract(T a, T b) {
  return {i64{a} - b};
}

template <class T>
Exact<T> subtract_reversed(T a, T b) {
  return subtract(b, a);
}

template <class Result, class Factor>
Exact<Result> multiply_add(Factor a, Factor b, Result c) {
  return {i64{a} * b + c};
}

using Carried = WithBit<Exact<u32>>;

Carried add_carry(u32 a, u32 b, Bit carry) {
  const u32 sum = a + b;
  const bool overflows = (sum < a) | (sum + carry.set < sum);
  return {{i64{a} + b + carry.set}, overflows};
}

Carried subtract_borrow(u32 a, u32 b, Bit borrow) {
  const bool underflows = (a < b) | (a - b < borrow.set);
  return {{i64{a} - b - borrow.set}, underflows};
}

Carried subtract_borrow_reversed(u32 a, u32 b, Bit borrow) { return subtract_borrow(b, a, borrow); }
Carried add_carry_out(u32 a, u32 b) { return add_carry(a, b, {false}); }
Carried subtract_borrow_out(u32 a, u32 b) { return subtract_borrow(a, b, {false}); }
Carried subtract_borrow_out_reversed(u32 a, u32 b) { return subtract_borrow(b, a, {false}); }

template <class T>
i64 product_24(T a, T b) {
  return i64{extract_field(a, 0, 24)} * extract_field(b, 0, 24);
}

template <class T>
Exact<T> multiply_24(T a, T b) {
  return {product_24(a, b)};
}

template <class T>
u32 multiply_high_24(T a, T b) {
  return high_word(static_cast<u64>(product_24(a, b)));
}

template <class T>
Exact<T> multiply_add_24(T a, T b, T c) {
  return {product_24(a, b) + c};
}

// The bit is the 65th of the sum.
WithBit<u64> multiply_add_u64(u32 a, u32 b, u64 c) {
  const u64 sum = u64{a} * b + c;
  return {sum, sum < c};
}

WithBit<u64> multiply_add_i64(i32 a, i32 b, i64 c) {
  const i64 product = i64{a} * b;
  return {static_cast<u64>(product) + static_cast<u64>(c), c < -product};
}

WithBit<u64> multiply_add_u64_saturating(u32 a, u32 b, u64 c) {
  const WithBit<u64> sum = multiply_add_u64(a, b, c);
  return {sum.set ? ~u64{0} : sum.value, sum.set};
}

WithBit<u64> multiply_add_i64_saturating(i32 a, i32 b, i64 c) {
  const WithBit<u64> sum = multiply_add_i64(a, b, c);
  const u64 limit = sum.set ? u64{1} << 63 : low_bits(63);
  return {sum.set == bit(sum.value, 63) ? sum.value : limit, sum.set};
}

constexpr Semantics saturating_as(Semantics semantics, const Semantics& saturating) {
  semantics.saturating_kernel = saturating.kernels[0];
  return semantics;
}

template <class T>
T min3(T a, T b, T c) {
  return min(min(a, b), c);
}

template <class T>
T max3(T a, T b, T c) {
  return max(max(a, b), c);
}

template <class T>
T median(T a, T b, T c) {
  return max(min(a, b), min(max(a, b), c));
}

template <class T>
T min_then_max(T a, T b, T c) {
  return max(min(a, b), c);
}

template <class T>
T max_then_min(T a, T b, T c) {
  return min(max(a, b), c);
}

template <class T, class Count = u32>
T shift_left_reversed(Count count, T value) {
  return shift_left(value, count);
}

template <class T, class Count = u32>
T shift_right_reversed(Count count, T value) {
  return shift_right(value, count);
}

template <class T>
T extract(T value, u32 offset, u32 width) {
  return extract_field(value, offset, width % 32);
}

u32 insert(u32 mask, u32 if_set, u32 if_clear) { return (mask & if_set) | (~mask & if_clear); }
u32 align_bits(u32 high, u32 low, u16 count) {
  return low_word(join_words(low, high) >> count % 32);
}
u32 align_bytes(u32 high, u32 low, u16 count) {
  return low_word(join_words(low, high) >> count % 4 * 8);
}
u32 add3(u32 a, u32 b, u32 c) { return a + b + c; }
u32 or3(u32 a, u32 b, u32 c) { return a | b | c; }
u32 xor3(u32 a, u32 b, u32 c) { return a ^ b ^ c; }
u32 and_or(u32 a, u32 b, u32 c) { return (a & b) | c; }
u32 xor_add(u32 a, u32 b, u32 c) { return (a ^ b) + c; }
u32 shift_add(u32 a, u32 count, u32 c) { return shift_left(a, count) + c; }
u32 shift_or(u32 a, u32 count, u32 c) { return shift_left(a, count) | c; }
u32 add_shift(u32 a, u32 b, u32 count) { return shift_left(a + b, count); }
u32 count_ones_add(u32 value, u32 addend) {
  return static_cast<u32>(std::popcount(value)) + addend;
}

// `mask` stands for the 32 lanes from First on.
template <unsigned First>
u32 count_earlier_lanes(u32 mask, u32 addend, LaneId lane) {
  return count_ones_add(mask & low_word(low_bits(lane.value) >> First), addend);
}

void define_moves_and_logic(Table& table) {
  table.add("v_mov_b32", vop1(1), vectorised<copy<u32>>);
  table.add("v_dual_mov_b32", vopd(8), vectorised<copy<u32>>);
  table.add("v_mov_b16", vop1(28), vectorised<copy<u16>>);
  table.add("v_cndmask_b32", vop2(1), vectorised<select<u32>>);
  table.add("v_dual_cndmask_b32", vopd(9), vectorised<select<u32>>);
  table.add("v_cndmask_b16", vop3(605), each_lane<select<u16>>);
  table.add("v_not_b32", vop1(55), vectorised<bit_not<u32>>);
  table.add("v_and_b32", vop2(27), vectorised<bit_and<u32>>);
  table.add("v_dual_and_b32", vopd(18), vectorised<bit_and<u32>>);
  table.add("v_or_b32", vop2(28), vectorised<bit_or<u32>>);
  table.add("v_xor_b32", vop2(29), vectorised<bit_xor<u32>>);
  table.add("v_xnor_b32", vop2(30), each_lane<bit_xnor<u32>>);
  table.add("v_not_b16", vop1(105), each_lane<bit_not<u16>>);
  table.add("v_and_b16", vop3(866), each_lane<bit_and<u16>>);
  table.add("v_or_b16", vop3(867), each_lane<bit_or<u16>>);
  table.add("v_xor_b16", vop3(868), each_lane<bit_xor<u16>>);
  table.add("v_or3_b32", vop3(600), vectorised<or3>);
  table.add("v_xor3_b32", vop3(576), vectorised<xor3>);
  table.add("v_and_or_b32", vop3(599), vectorised<and_or>);
}

void define_shifts_and_fields(Table& table) {
  table.add("v_lshlrev_b32", vop2(24), vectorised<shift_left_reversed<u32>>);
  table.add("v_dual_lshlrev_b32", vopd(17), vectorised<shift_left_reversed<u32>>);
  table.add("v_lshrrev_b32", vop2(25), vectorised<shift_right_reversed<u32>>);
  table.add("v_ashrrev_i32", vop2(26), vectorised<shift_right_reversed<i32>>);
  table.add("v_lshlrev_b64", vop3(828).gfx11(), vectorised<shift_left_reversed<u64>>);
  table.add("v_lshlrev_b64", vop2(31).gfx12(), vectorised<shift_left_reversed<u64>>);
  table.add("v_lshrrev_b64", vop3(829), vectorised<shift_right_reversed<u64>>);
  table.add("v_ashrrev_i64", vop3(830), vectorised<shift_right_reversed<i64>>);
  table.add("v_lshl_add_u32", vop3(582), vectorised<shift_add>);
  table.add("v_add_lshl_u32", vop3(583), vectorised<add_shift>);
  table.add("v_lshl_or_b32", vop3(598), vectorised<shift_or>);
  table.add("v_alignbit_b32", vop3(534), vectorised<align_bits>);
  table.add("v_alignbyte_b32", vop3(535), each_lane<align_bytes>);
  table.add("v_bfe_u32", vop3(528), vectorised<extract<u32>>);
  table.add("v_bfe_i32", vop3(529), vectorised<extract<i32>>);
  table.add("v_bfi_b32", vop3(530), vectorised<insert>);
  table.add("v_bfm_b32", vop3(797), each_lane<field_mask<u32>>);
  table.add("v_bfrev_b32", vop1(56), each_lane<reverse_bits<u32>>);
  table.add("v_clz_i32_u32", vop1(57), each_lane<leading_zeros<u32>>);
  table.add("v_ctz_i32_b32", vop1(58), each_lane<trailing_zeros<u32>>);
  table.add("v_cls_i32", vop1(59), each_lane<leading_sign_bits<i32>>);
  table.add("v_bcnt_u32_b32", vop3(798), each_lane<count_ones_add>);
  table.add("v_mbcnt_lo_u32_b32", vop3(799), each_lane<count_earlier_lanes<0>>);
  table.add("v_mbcnt_hi_u32_b32", vop3(800), each_lane<count_earlier_lanes<32>>);
}

void define_sums(Table& table) {
  table.add("v_add_nc_u32", vop2(37), vectorised<add<u32>>);
  table.add("v_dual_add_nc_u32", vopd(16), vectorised<add<u32>>);
  table.add("v_sub_nc_u32", vop2(38), vectorised<subtract<u32>>);
  table.add("v_subrev_nc_u32", vop2(39), vectorised<subtract_reversed<u32>>);
  table.add("v_add_nc_i32", vop3(806), each_lane<add<i32>>);
  table.add("v_sub_nc_i32", vop3(805), each_lane<subtract<i32>>);
  table.add("v_add_co_u32", vop3(768), vectorised<add_carry_out>);
  table.add("v_sub_co_u32", vop3(769), vectorised<subtract_borrow_out>);
  table.add("v_subrev_co_u32", vop3(770), each_lane<subtract_borrow_out_reversed>);
  table.add("v_add_co_ci_u32", vop2(32), vectorised<add_carry>);
  table.add("v_sub_co_ci_u32", vop2(33), vectorised<subtract_borrow>);
  table.add("v_subrev_co_ci_u32", vop2(34), each_lane<subtract_borrow_reversed>);
  table.add("v_add3_u32", vop3(597), vectorised<add3>);
  table.add("v_xad_u32", vop3(581), each_lane<xor_add>);
}

void define_products(Table& table) {
  table.add("v_mul_lo_u32", vop3(812), vectorised<multiply<u32>>);
  table.add("v_mul_hi_u32", vop3(813), vectorised<multiply_high_u32>);
  table.add("v_mul_hi_i32", vop3(814), vectorised<multiply_high_i32>);
  table.add("v_mul_i32_i24", vop2(9), each_lane<multiply_24<i32>>);
  table.add("v_mul_hi_i32_i24", vop2(10), each_lane<multiply_high_24<i32>>);
  table.add("v_mul_u32_u24", vop2(11), vectorised<multiply_24<u32>>);
  table.add("v_mul_hi_u32_u24", vop2(12), each_lane<multiply_high_24<u32>>);
  table.add("v_mad_i32_i24", vop3(522), each_lane<multiply_add_24<i32>>);
  table.add("v_mad_u32_u24", vop3(523), vectorised<multiply_add_24<u32>>);
  table.add("v_mad_u32_u16", vop3(601), each_lane<multiply_add<u32, u16>>);
  table.add("v_mad_i32_i16", vop3(602), each_lane<multiply_add<i32, i16>>);
  table.add_renamed(
      {"v_mad_u64_u32", "v_mad_co_u64_u32"}, vop3(766),
      saturating_as(vectorised<multiply_add_u64>, each_lane<multiply_add_u64_saturating>));
  table.add_renamed(
      {"v_mad_i64_i32", "v_mad_co_i64_i32"}, vop3(767),
      saturating_as(vectorised<multiply_add_i64>, each_lane<multiply_add_i64_saturating>));
}

void define_extremes(Table& table) {
  table.add("v_min_i32", vop2(17), vectorised<min<i32>>);
  table.add("v_max_i32", vop2(18), vectorised<max<i32>>);
  table.add("v_min_u32", vop2(19), vectorised<min<u32>>);
  table.add("v_max_u32", vop2(20), vectorised<max<u32>>);
  table.add("v_min3_i32", vop3(538), each_lane<min3<i32>>);
  table.add("v_min3_u32", vop3(539), each_lane<min3<u32>>);
  table.add("v_max3_i32", vop3(541), each_lane<max3<i32>>);
  table.add("v_max3_u32", vop3(542), each_lane<max3<u32>>);
  table.add("v_med3_i32", vop3(544), each_lane<median<i32>>);
  table.add("v_med3_u32", vop3(545), each_lane<median<u32>>);
  table.add("v_min3_i16", vop3(586), each_lane<min3<i16>>);
  table.add("v_min3_u16", vop3(587), each_lane<min3<u16>>);
  table.add("v_max3_i16", vop3(589), each_lane<max3<i16>>);
  table.add("v_max3_u16", vop3(590), each_lane<max3<u16>>);
  table.add("v_med3_i16", vop3(592), each_lane<median<i16>>);
  table.add("v_med3_u16", vop3(593), each_lane<median<u16>>);
  table.add("v_maxmin_u32", vop3(610), each_lane<max_then_min<u32>>);
  table.add("v_minmax_u32", vop3(611), each_lane<min_then_max<u32>>);
  table.add("v_maxmin_i32", vop3(612), each_lane<max_then_min<i32>>);
  table.add("v_minmax_i32", vop3(613), each_lane<min_then_max<i32>>);
}

// Each of these also has a packed form.
void define_16_bit(Table& table) {
  const auto both = [&table](const char* name, unsigned opcode, const char* packed_name,
                             unsigned packed_opcode, const Semantics& semantics) {
    table.add(name, vop3(opcode), semantics);
    table.add(packed_name, vop3p(packed_opcode), semantics.with(Form::packed));
  };
  both("v_mad_i16", 595, "v_pk_mad_i16", 0, each_lane<multiply_add<i16, i16>>);
  both("v_mul_lo_u16", 773, "v_pk_mul_lo_u16", 1, each_lane<multiply<u16>>);
  both("v_add_nc_i16", 781, "v_pk_add_i16", 2, each_lane<add<i16>>);
  both("v_sub_nc_i16", 782, "v_pk_sub_i16", 3, each_lane<subtract<i16>>);
  both("v_lshlrev_b16", 824, "v_pk_lshlrev_b16", 4, each_lane<shift_left_reversed<u16, u16>>);
  both("v_lshrrev_b16", 825, "v_pk_lshrrev_b16", 5, each_lane<shift_right_reversed<u16, u16>>);
  both("v_ashrrev_i16", 826, "v_pk_ashrrev_i16", 6, each_lane<shift_right_reversed<i16, u16>>);
  both("v_max_i16", 778, "v_pk_max_i16", 7, each_lane<max<i16>>);
  both("v_min_i16", 780, "v_pk_min_i16", 8, each_lane<min<i16>>);
  both("v_mad_u16", 577, "v_pk_mad_u16", 9, each_lane<multiply_add<u16, u16>>);
  both("v_add_nc_u16", 771, "v_pk_add_u16", 10, each_lane<add<u16>>);
  both("v_sub_nc_u16", 772, "v_pk_sub_u16", 11, each_lane<subtract<u16>>);
  both("v_max_u16", 777, "v_pk_max_u16", 12, each_lane<max<u16>>);
  both("v_min_u16", 779, "v_pk_min_u16", 13, each_lane<min<u16>>);
}

}  // namespace

void define_vector_integer(Table& table) {
  define_moves_and_logic(table);
  define_shifts_and_fields(table);
  define_sums(table);
  define_products(table);
  define_extremes(table);
  define_16_bit(table);
}

}  // namespace sim::shader
