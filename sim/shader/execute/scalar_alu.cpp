// Scalar integer instructions. The scalar float ones are defined beside their vector twins.
#include <utility>

#include "shader/decode/table.hpp"
#include "shader/execute/context.hpp"
#include "shader/execute/integer_operations.hpp"

namespace sim::shader {
namespace {

using namespace op;

template <class T>
T load(const Context& context, const Instruction& instruction, size_t source) {
  if constexpr (std::is_same_v<T, Bit>) {
    return {context.wave.scc};
  } else if constexpr (std::is_same_v<T, Parameter>) {
    return {instruction.parameter};
  } else {
    return static_cast<T>(context.read(instruction.source[source]));
  }
}

template <class T>
void store(Context& context, const Instruction& instruction, T value) {
  context.write(instruction.result, static_cast<u64>(value));
}

void store(Context& context, const Instruction& /*instruction*/, Bit result) {
  context.wave.scc = result.set;
}

template <class T>
void store(Context& context, const Instruction& instruction, WithBit<T> result) {
  store(context, instruction, result.value);
  context.wave.scc = result.set;
}

template <class Result, class... Sources>
Result call(Result (*function)(Sources...), const Context& context,
            const Instruction& instruction) {
  return [&]<size_t... Index>(std::index_sequence<Index...>) {
    return function(load<Sources>(context, instruction, Index)...);
  }(std::index_sequence_for<Sources...>{});
}

enum class Scc : u8 { by_function, result_is_nonzero };

template <auto Function, Scc Flag>
[[gnu::flatten]] void execute(Context& context, const Instruction& instruction) {
  const auto result = call(Function, context, instruction);
  store(context, instruction, result);
  if constexpr (Flag == Scc::result_is_nonzero) context.wave.scc = result != 0;
}

constexpr Semantics handled_by(Handler handler, Semantics semantics) {
  semantics.execute = handler;
  return semantics;
}

template <auto Function>
constexpr Semantics scalar =
    handled_by(execute<Function, Scc::by_function>, signature_of(Function));

template <auto Function>
constexpr Semantics tested =
    handled_by(execute<Function, Scc::result_is_nonzero>, signature_of(Function));

WithBit<u32> with_carry(u64 sum) { return {low_word(sum), high_word(sum) != 0}; }
WithBit<i32> with_overflow(i64 sum) {
  return {static_cast<i32>(sum), sum != static_cast<i32>(sum)};
}

WithBit<u32> add_unsigned(u32 a, u32 b) { return with_carry(u64{a} + b); }
WithBit<u32> subtract_unsigned(u32 a, u32 b) { return with_carry(u64{a} - b); }
WithBit<u32> add_carry(u32 a, u32 b, Bit carry) { return with_carry(u64{a} + b + carry.set); }
WithBit<u32> subtract_borrow(u32 a, u32 b, Bit borrow) {
  return with_carry(u64{a} - b - borrow.set);
}
WithBit<i32> add_signed(i32 a, i32 b) { return with_overflow(i64{a} + b); }
WithBit<i32> subtract_signed(i32 a, i32 b) { return with_overflow(i64{a} - b); }
WithBit<u32> shift_add(u32 a, u32 b, Parameter shift) {
  return with_carry((u64{a} << shift.value) + b);
}
u64 add_u64(u64 a, u64 b) { return a + b; }
u64 subtract_u64(u64 a, u64 b) { return a - b; }
u32 absolute(u32 a) { return bit(a, 31) ? 0 - a : a; }
u32 absolute_difference(u32 a, u32 b) { return absolute(a - b); }

template <class T>
WithBit<T> pick_min(T a, T b) {
  return {min(a, b), a < b};
}

template <class T>
WithBit<T> pick_max(T a, T b) {
  return {max(a, b), a >= b};
}

template <class T>
T select(T if_set, T if_clear, Bit scc) {
  return scc.set ? if_set : if_clear;
}

template <class T>
T bit_nand(T a, T b) {
  return ~(a & b);
}

template <class T>
T bit_nor(T a, T b) {
  return ~(a | b);
}

template <class T>
T and_not_first(T a, T b) {
  return ~a & b;
}

template <class T>
T or_not_first(T a, T b) {
  return ~a | b;
}

template <class T>
T and_not_second(T a, T b) {
  return a & ~b;
}

template <class T>
T or_not_second(T a, T b) {
  return a | ~b;
}

template <class T>
T extract(T value, u32 field) {
  return extract_field(value, bits(field, 5, 0), bits(field, 22, 16));
}

template <class T>
i32 extend(T value) {
  return value;
}

template <class T>
T clear_bit(u32 index, T value) {
  return value & ~shift_left<T>(1, index);
}

template <class T>
T set_bit(u32 index, T value) {
  return value | shift_left<T>(1, index);
}

template <class T>
Bit bit_equals(T value, u32 index, Parameter expected) {
  return {(shift_right(value, index) & 1) == expected.value};
}

template <class T>
i32 count_ones(T value) {
  return std::popcount(value);
}

template <class T>
i32 count_zeros(T value) {
  return std::popcount<T>(~value);
}

u64 replicate_bits(u32 value) {
  u64 doubled = 0;
  for (unsigned index : SetBits(value)) doubled |= u64{3} << (2 * index);
  return doubled;
}

template <class T>
T quad_mask(T value) {
  T quads = 0;
  for (unsigned index : SetBits(value)) quads |= T{1} << (index / 4);
  return quads;
}

template <class T>
T whole_quads(T value) {
  T quads = 0;
  for (unsigned index : SetBits(value)) quads |= T{15} << (index & ~3U);
  return quads;
}

template <unsigned FirstShift, unsigned SecondShift>
u32 pack(u32 a, u32 b) {
  return join_halves(a >> FirstShift, b >> SecondShift);
}

// SOPK gives its constant first, and then its one register.
i32 move_constant_if(i16 constant, i32 old, Bit scc) { return scc.set ? constant : old; }
WithBit<i32> add_constant(i16 constant, i32 value) { return add_signed(value, constant); }
i32 multiply_constant(i16 constant, i32 value) { return multiply<i32>(value, constant); }

template <class Constant, class T>
Bit compare_constant(Constant constant, T value, Parameter accepted) {
  return compare<T>(value, constant, accepted);
}

enum class Saves : u8 { old_exec, new_exec };

template <class T, T (*Function)(T, T), Saves Which>
void change_exec(Context& context, const Instruction& instruction) {
  Wave& wave = context.wave;
  const auto before = static_cast<T>(wave.pair(sreg::exec));
  const T after = Function(static_cast<T>(context.read(instruction.source[0])), before);
  wave.sgpr[sreg::exec] = low_word(after);
  if constexpr (sizeof(T) == 8) wave.sgpr[sreg::exec + 1] = high_word(after);
  context.write(instruction.result, Which == Saves::old_exec ? before : after);
  wave.scc = after != 0;
}

template <class T, T (*Function)(T, T), Saves Which = Saves::old_exec>
constexpr Semantics on_exec{change_exec<T, Function, Which>, type_of<T>, {type_of<T>}};

// Out of range, a source reads s0 and a destination is not written.
void move_relative(Context& context, const Instruction& instruction, u32 from, u32 to) {
  Operand source = instruction.source[0];
  Operand result = instruction.result;
  const auto in_range = [](const Operand& operand, u64 offset) {
    return offset == 0 || operand.index + offset + operand.dwords <= sreg::ttmp;
  };
  if (!in_range(result, to)) return;
  source.index = in_range(source, from) ? static_cast<u8>(source.index + from) : 0;
  result.index = static_cast<u8>(result.index + to);
  context.write(result, context.read(source));
}

void move_from_relative(Context& context, const Instruction& instruction) {
  move_relative(context, instruction, context.wave.m0(), 0);
}

void move_to_relative(Context& context, const Instruction& instruction) {
  move_relative(context, instruction, 0, context.wave.m0());
}

void move_both_relative(Context& context, const Instruction& instruction) {
  const u32 m0 = context.wave.m0();
  move_relative(context, instruction, bits(m0, 9, 0), bits(m0, 25, 16));
}

// Most bit operations come in two widths, with neighbouring opcodes.
void add_both_widths(Table& table, const std::string& stem, Opcode opcode, const Semantics& b32,
                     const Semantics& b64) {
  table.add(stem + "32", opcode, b32);
  ++opcode.number;
  table.add(stem + "64", opcode, b64);
}

void define_one_source(Table& table) {
  add_both_widths(table, "s_mov_b", sop1(0), scalar<copy<u32>>, scalar<copy<u64>>);
  add_both_widths(table, "s_cmov_b", sop1(2), scalar<select<u32>>, scalar<select<u64>>);
  add_both_widths(table, "s_brev_b", sop1(4), scalar<reverse_bits<u32>>, scalar<reverse_bits<u64>>);
  add_both_widths(table, "s_ctz_i32_b", sop1(8), scalar<trailing_zeros<u32>>,
                  scalar<trailing_zeros<u64>>);
  add_both_widths(table, "s_clz_i32_u", sop1(10), scalar<leading_zeros<u32>>,
                  scalar<leading_zeros<u64>>);
  table.add("s_cls_i32", sop1(12), scalar<leading_sign_bits<i32>>);
  table.add("s_cls_i32_i64", sop1(13), scalar<leading_sign_bits<i64>>);
  table.add("s_sext_i32_i8", sop1(14), scalar<extend<i8>>);
  table.add("s_sext_i32_i16", sop1(15), scalar<extend<i16>>);
  add_both_widths(table, "s_bitset0_b", sop1(16), scalar<clear_bit<u32>>, scalar<clear_bit<u64>>);
  add_both_widths(table, "s_bitset1_b", sop1(18), scalar<set_bit<u32>>, scalar<set_bit<u64>>);
  table.add("s_bitreplicate_b64_b32", sop1(20), scalar<replicate_bits>);
  table.add("s_abs_i32", sop1(21), tested<absolute>);
  add_both_widths(table, "s_bcnt0_i32_b", sop1(22), tested<count_zeros<u32>>,
                  tested<count_zeros<u64>>);
  add_both_widths(table, "s_bcnt1_i32_b", sop1(24), tested<count_ones<u32>>,
                  tested<count_ones<u64>>);
  add_both_widths(table, "s_quadmask_b", sop1(26), tested<quad_mask<u32>>, tested<quad_mask<u64>>);
  add_both_widths(table, "s_wqm_b", sop1(28), tested<whole_quads<u32>>, tested<whole_quads<u64>>);
  add_both_widths(table, "s_not_b", sop1(30), tested<bit_not<u32>>, tested<bit_not<u64>>);
  add_both_widths(table, "s_movrels_b", sop1(64), {move_from_relative, Type::b32, {Type::b32}},
                  {move_from_relative, Type::b64, {Type::b64}});
  add_both_widths(table, "s_movreld_b", sop1(66), {move_to_relative, Type::b32, {Type::b32}},
                  {move_to_relative, Type::b64, {Type::b64}});
  table.add("s_movrelsd_2_b32", sop1(68), {move_both_relative, Type::b32, {Type::b32}});
}

// T's instructions are at `first`, and every second opcode after it.
template <class T>
void define_exec_changes(Table& table, const std::string& width, unsigned first) {
  table.add("s_and_saveexec_" + width, sop1(first), on_exec<T, bit_and>);
  table.add("s_or_saveexec_" + width, sop1(first + 2), on_exec<T, bit_or>);
  table.add("s_xor_saveexec_" + width, sop1(first + 4), on_exec<T, bit_xor>);
  table.add("s_nand_saveexec_" + width, sop1(first + 6), on_exec<T, bit_nand>);
  table.add("s_nor_saveexec_" + width, sop1(first + 8), on_exec<T, bit_nor>);
  table.add("s_xnor_saveexec_" + width, sop1(first + 10), on_exec<T, bit_xnor>);
  table.add("s_and_not0_saveexec_" + width, sop1(first + 12), on_exec<T, and_not_first>);
  table.add("s_or_not0_saveexec_" + width, sop1(first + 14), on_exec<T, or_not_first>);
  table.add("s_and_not1_saveexec_" + width, sop1(first + 16), on_exec<T, and_not_second>);
  table.add("s_or_not1_saveexec_" + width, sop1(first + 18), on_exec<T, or_not_second>);
  table.add("s_and_not0_wrexec_" + width, sop1(first + 20),
            on_exec<T, and_not_first, Saves::new_exec>);
  table.add("s_and_not1_wrexec_" + width, sop1(first + 22),
            on_exec<T, and_not_second, Saves::new_exec>);
}

void define_arithmetic(Table& table) {
  table.add_renamed({"s_add_u32", "s_add_co_u32"}, sop2(0), scalar<add_unsigned>);
  table.add_renamed({"s_sub_u32", "s_sub_co_u32"}, sop2(1), scalar<subtract_unsigned>);
  table.add_renamed({"s_add_i32", "s_add_co_i32"}, sop2(2), scalar<add_signed>);
  table.add_renamed({"s_sub_i32", "s_sub_co_i32"}, sop2(3), scalar<subtract_signed>);
  table.add_renamed({"s_addc_u32", "s_add_co_ci_u32"}, sop2(4), scalar<add_carry>);
  table.add_renamed({"s_subb_u32", "s_sub_co_ci_u32"}, sop2(5), scalar<subtract_borrow>);
  table.add("s_absdiff_i32", sop2(6), tested<absolute_difference>);
  table.add("s_lshl1_add_u32", sop2(14), scalar<shift_add>.with_parameter(1));
  table.add("s_lshl2_add_u32", sop2(15), scalar<shift_add>.with_parameter(2));
  table.add("s_lshl3_add_u32", sop2(16), scalar<shift_add>.with_parameter(3));
  table.add("s_lshl4_add_u32", sop2(17), scalar<shift_add>.with_parameter(4));
  table.add("s_min_i32", sop2(18), scalar<pick_min<i32>>);
  table.add("s_min_u32", sop2(19), scalar<pick_min<u32>>);
  table.add("s_max_i32", sop2(20), scalar<pick_max<i32>>);
  table.add("s_max_u32", sop2(21), scalar<pick_max<u32>>);
  table.add("s_mul_i32", sop2(44), scalar<multiply<u32>>);
  table.add("s_mul_hi_u32", sop2(45), scalar<multiply_high_u32>);
  table.add("s_mul_hi_i32", sop2(46), scalar<multiply_high_i32>);
  table.add("s_add_nc_u64", sop2(83).gfx12(), scalar<add_u64>);
  table.add("s_sub_nc_u64", sop2(84).gfx12(), scalar<subtract_u64>);
  table.add("s_mul_u64", sop2(85).gfx12(), scalar<multiply<u64>>);
  table.add("s_movk_i32", sopk(0), scalar<extend<i16>>);
  table.add("s_cmovk_i32", sopk(2), scalar<move_constant_if>);
  table.add_renamed({"s_addk_i32", "s_addk_co_i32"}, sopk(15), scalar<add_constant>);
  table.add("s_mulk_i32", sopk(16), scalar<multiply_constant>);
}

void define_logic(Table& table) {
  add_both_widths(table, "s_lshl_b", sop2(8), tested<shift_left<u32>>, tested<shift_left<u64>>);
  add_both_widths(table, "s_lshr_b", sop2(10), tested<shift_right<u32>>, tested<shift_right<u64>>);
  add_both_widths(table, "s_ashr_i", sop2(12), tested<shift_right<i32>>, tested<shift_right<i64>>);
  add_both_widths(table, "s_and_b", sop2(22), tested<bit_and<u32>>, tested<bit_and<u64>>);
  add_both_widths(table, "s_or_b", sop2(24), tested<bit_or<u32>>, tested<bit_or<u64>>);
  add_both_widths(table, "s_xor_b", sop2(26), tested<bit_xor<u32>>, tested<bit_xor<u64>>);
  add_both_widths(table, "s_nand_b", sop2(28), tested<bit_nand<u32>>, tested<bit_nand<u64>>);
  add_both_widths(table, "s_nor_b", sop2(30), tested<bit_nor<u32>>, tested<bit_nor<u64>>);
  add_both_widths(table, "s_xnor_b", sop2(32), tested<bit_xnor<u32>>, tested<bit_xnor<u64>>);
  add_both_widths(table, "s_and_not1_b", sop2(34), tested<and_not_second<u32>>,
                  tested<and_not_second<u64>>);
  add_both_widths(table, "s_or_not1_b", sop2(36), tested<or_not_second<u32>>,
                  tested<or_not_second<u64>>);
  table.add("s_bfe_u32", sop2(38), tested<extract<u32>>);
  table.add("s_bfe_i32", sop2(39), tested<extract<i32>>);
  table.add("s_bfe_u64", sop2(40), tested<extract<u64>>);
  table.add("s_bfe_i64", sop2(41), tested<extract<i64>>);
  add_both_widths(table, "s_bfm_b", sop2(42), scalar<field_mask<u32>>, scalar<field_mask<u64>>);
  add_both_widths(table, "s_cselect_b", sop2(48), scalar<select<u32>>, scalar<select<u64>>);
  table.add("s_pack_ll_b32_b16", sop2(50), scalar<pack<0, 0>>);
  table.add("s_pack_lh_b32_b16", sop2(51), scalar<pack<0, 16>>);
  table.add("s_pack_hh_b32_b16", sop2(52), scalar<pack<16, 16>>);
  table.add("s_pack_hl_b32_b16", sop2(53), scalar<pack<16, 0>>);
}

void define_tests(Table& table) {
  using namespace relation;
  const std::array<std::pair<std::string, u32>, 6> tests{{{"eq", equal},
                                                          {"lg", less | greater},
                                                          {"gt", greater},
                                                          {"ge", greater | equal},
                                                          {"lt", less},
                                                          {"le", less | equal}}};
  for (unsigned i = 0; i < tests.size(); ++i) {
    const auto& [name, accepted] = tests[i];
    table.add("s_cmp_" + name + "_i32", sopc(i), scalar<compare<i32>>.with_parameter(accepted));
    table.add("s_cmp_" + name + "_u32", sopc(6 + i), scalar<compare<u32>>.with_parameter(accepted));
    table.add("s_cmpk_" + name + "_i32", sopk(3 + i).gfx11(),
              scalar<compare_constant<i16, i32>>.with_parameter(accepted));
    table.add("s_cmpk_" + name + "_u32", sopk(9 + i).gfx11(),
              scalar<compare_constant<u16, u32>>.with_parameter(accepted));
  }
  table.add("s_bitcmp0_b32", sopc(12), scalar<bit_equals<u32>>.with_parameter(0));
  table.add("s_bitcmp1_b32", sopc(13), scalar<bit_equals<u32>>.with_parameter(1));
  table.add("s_bitcmp0_b64", sopc(14), scalar<bit_equals<u64>>.with_parameter(0));
  table.add("s_bitcmp1_b64", sopc(15), scalar<bit_equals<u64>>.with_parameter(1));
  table.add("s_cmp_eq_u64", sopc(16), scalar<compare<u64>>.with_parameter(equal));
  table.add("s_cmp_lg_u64", sopc(17), scalar<compare<u64>>.with_parameter(less | greater));
}

}  // namespace

void define_scalar_alu(Table& table) {
  define_one_source(table);
  define_exec_changes<u32>(table, "b32", 32);
  define_exec_changes<u64>(table, "b64", 33);
  define_arithmetic(table);
  define_logic(table);
  define_tests(table);
}

}  // namespace sim::shader
