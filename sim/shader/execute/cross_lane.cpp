// Moves between lanes, between register files, and between registers that M0 picks.
#include "shader/decode/table.hpp"
#include "shader/execute/context.hpp"
#include "shader/execute/integer_operations.hpp"
#include "shader/execute/lane_kernel.hpp"
#include "shader/execute/vector_unit.hpp"

namespace sim::shader {
namespace {

u32 read_one_lane(const Context& context, const Operand& source, unsigned lane) {
  return source.is_vgpr() ? context.wave.vgpr[source.index][lane] : low_word(context.read(source));
}

unsigned selected_lane(const Context& context, const Instruction& instruction) {
  return low_word(context.read(instruction.source[1])) & (context.wave.lanes - 1);
}

void read_first_lane(Context& context, const Instruction& instruction) {
  const u64 exec = context.wave.exec();
  const unsigned lane = exec == 0 ? 0 : *SetBits(exec);
  context.write(instruction.result, read_one_lane(context, instruction.source[0], lane));
}

void read_lane(Context& context, const Instruction& instruction) {
  const unsigned lane = selected_lane(context, instruction);
  context.write(instruction.result, read_one_lane(context, instruction.source[0], lane));
}

void write_lane(Context& context, const Instruction& instruction) {
  const unsigned lane = selected_lane(context, instruction);
  context.wave.vgpr[instruction.result.index][lane] =
      read_one_lane(context, instruction.source[0], lane);
}

// Each active lane gets the value of the lane that `source_of` names, or zero if that one is not
// among the `readable`.
template <class SourceOf>
void gather(Context& context, const Instruction& instruction, const Operand& data, u64 readable,
            SourceOf source_of) {
  const VectorRegister values = context.read_lanes(data);
  VectorRegister& result = context.wave.vgpr[instruction.result.index];
  for (unsigned lane : SetBits(context.wave.exec())) {
    const unsigned source = source_of(lane);
    result[lane] = bit(readable, source) ? values[source] : 0;
  }
}

enum class Selectors : u8 { nibbles, per_lane };

// OPSEL holds the two bits that DPP calls fetch-inactive and bound control.
template <Selectors Kind, unsigned RowFlip>
void permute_rows(Context& context, const Instruction& instruction) {
  const VectorRegister values = context.read_lanes(instruction.source[0]);
  const VectorRegister first = context.read_lanes(instruction.source[1]);
  const VectorRegister second = context.read_lanes(instruction.source[2]);
  const u64 exec = context.wave.exec();
  VectorRegister& result = context.wave.vgpr[instruction.result.index];
  for (unsigned lane : SetBits(exec)) {
    const u64 nibbles = join_words(first[lane], second[lane]) >> (lane % 16 * 4);
    const u32 selector = Kind == Selectors::per_lane ? first[lane] : low_word(nibbles);
    const unsigned source = ((lane & ~15U) ^ RowFlip) | (selector & 15);
    if (bit(exec, source) || bit(instruction.parameter, 0)) {
      result[lane] = values[source];
    } else if (bit(instruction.parameter, 1)) {
      result[lane] = 0;
    }
  }
}

template <Selectors Kind, unsigned RowFlip>
constexpr Semantics row_permute{
    .execute = permute_rows<Kind, RowFlip>,
    .result = Type::b32,
    .sources = {Type::b32, Type::b32, Kind == Selectors::nibbles ? Type::b32 : Type::none},
    .form = Form::parameter_in_opsel};

void swap_wave_halves(Context& context, const Instruction& instruction) {
  if (context.wave.lanes == 32) return;
  gather(context, instruction, instruction.source[0], ~u64{0},
         [](unsigned lane) { return lane ^ 32; });
}

// The source lane, within 32, for each of ds_swizzle's four kinds of pattern.
unsigned swizzled(u32 pattern, unsigned lane) {
  const u32 mask = bits(pattern, 4, 0);
  if (pattern >= 0xE000) {  // The shuffles of an FFT.
    return (op::reverse_bits<u32>(lane) >> 27 >> std::popcount(mask)) | (lane & mask);
  }
  if (pattern >= 0xC000) {  // A rotation.
    const u32 amount = bit(pattern, 10) ? 32 - bits(pattern, 9, 5) : bits(pattern, 9, 5);
    return ((lane & mask) | ((lane + amount) & ~mask)) % 32;
  }
  if (bit(pattern, 15)) return (lane & ~3U) | ((pattern >> (lane % 4 * 2)) & 3);
  return ((lane & mask) | bits(pattern, 9, 5)) ^ bits(pattern, 14, 10);
}

void swizzle(Context& context, const Instruction& instruction) {
  const auto pattern = static_cast<u32>(instruction.immediate);
  gather(context, instruction, instruction.source[slot::address], context.wave.exec(),
         [pattern](unsigned lane) { return (lane & 32) | swizzled(pattern, lane % 32); });
  context.issue(Stream::lds, instruction);
}

// On gfx11 each half of a wave64 permutes by itself.
unsigned addressed_lane(const Wave& wave, const Instruction& instruction, u32 address,
                        unsigned lane) {
  const unsigned span = wave.generation == Generation::gfx12 ? wave.lanes : 32;
  return lane / span * span + (address + static_cast<u32>(instruction.immediate)) / 4 % span;
}

void permute_backward(Context& context, const Instruction& instruction) {
  const Wave& wave = context.wave;
  const VectorRegister addresses = context.read_lanes(instruction.source[slot::address]);
  const bool fetch_inactive = instruction.parameter != 0;
  gather(context, instruction, instruction.source[slot::data],
         fetch_inactive ? ~u64{0} : wave.exec(),
         [&](unsigned lane) { return addressed_lane(wave, instruction, addresses[lane], lane); });
  context.issue(Stream::lds, instruction);
}

void permute_forward(Context& context, const Instruction& instruction) {
  const Wave& wave = context.wave;
  const VectorRegister& addresses = wave.vgpr[instruction.source[slot::address].index];
  const VectorRegister& values = wave.vgpr[instruction.source[slot::data].index];
  VectorRegister received{};
  for (unsigned lane : SetBits(wave.exec())) {
    received[addressed_lane(wave, instruction, addresses[lane], lane)] = values[lane];
  }
  context.write_lanes(instruction.result.index, received, wave.exec());
  context.issue(Stream::lds, instruction);
}

// The permutes have the operands of an LDS atomic, and the swizzle those of a load.
constexpr Semantics through_lds(Handler handler, MemoryAccess::Kind like) {
  return {.execute = handler, .memory = {.kind = like, .bytes = 4, .returns = true}};
}

struct Offsets {
  u32 source;
  u32 result;
};

Offsets no_offsets(u32 /*m0*/) { return {0, 0}; }
Offsets offset_source(u32 m0) { return {m0, 0}; }
Offsets offset_result(u32 m0) { return {0, m0}; }
Offsets offset_both(u32 m0) { return {m0, m0}; }
Offsets offset_each(u32 m0) { return {bits(m0, 9, 0), bits(m0, 25, 16)}; }

// Out of range, a source reads v0 and a destination is not written.
template <Offsets (*OffsetsFrom)(u32)>
void move_relative(Context& context, const Instruction& instruction) {
  const Offsets offsets = OffsetsFrom(context.wave.m0());
  const u64 from = u64{instruction.source[0].index} + offsets.source;
  const u64 to = u64{instruction.result.index} + offsets.result;
  if (to >= context.vgpr_count) return;
  Instruction move{.unit = Unit::valu, .result = instruction.result, .source = instruction.source};
  move.definition = Table::get().find(context.wave.generation, vop1(1));
  move.result.index = static_cast<u8>(to);
  if (move.source[0].is_vgpr())
    move.source[0].index = from < context.vgpr_count ? static_cast<u8>(from) : 0;
  if (instruction.dpp) move.dpp = std::make_unique<Dpp>(*instruction.dpp);
  bind_to_vector_unit(move);
  move.execute(context, move);
}

template <Offsets (*OffsetsFrom)(u32)>
void swap_registers(Context& context, const Instruction& instruction) {
  const Offsets offsets = OffsetsFrom(context.wave.m0());
  const Operand& source = instruction.source[0];
  const Operand& result = instruction.result;
  const u64 from = u64{source.index} + offsets.source;
  const u64 to = u64{result.index} + offsets.result;
  if (from >= context.vgpr_count || to >= context.vgpr_count) return;
  const u32 field = is_narrow(result.type) ? 0xFFFF : ~0U;
  for (unsigned lane : SetBits(context.wave.exec())) {
    u32& a = context.wave.vgpr[from][lane];
    u32& b = context.wave.vgpr[to][lane];
    const u32 difference = ((a >> source.shift) ^ (b >> result.shift)) & field;
    a ^= difference << source.shift;
    b ^= difference << result.shift;
  }
}

bool source_is_vgpr(Instruction& instruction, Target /*target*/) {
  return instruction.source[0].is_vgpr();
}

constexpr Semantics between_vgprs(Handler handler, Type type = Type::b32) {
  return {.execute = handler, .result = type, .sources = {type}, .adjust = source_is_vgpr};
}

}  // namespace

void define_cross_lane(Table& table) {
  table.add("v_readfirstlane_b32", vop1(2),
            Semantics{read_first_lane, Type::b32, {Type::b32}}.with(Form::scalar_result));
  table.add("v_readlane_b32", vop3(864),
            Semantics{read_lane, Type::b32, {Type::b32, Type::b32}}.with(Form::scalar_result));
  table.add("v_writelane_b32", vop3(865), {write_lane, Type::b32, {Type::b32, Type::b32}});
  table.add("v_permlane16_b32", vop3(603), row_permute<Selectors::nibbles, 0>);
  table.add("v_permlanex16_b32", vop3(604), row_permute<Selectors::nibbles, 16>);
  table.add("v_permlane16_var_b32", vop3(783).gfx12(), row_permute<Selectors::per_lane, 0>);
  table.add("v_permlanex16_var_b32", vop3(784).gfx12(), row_permute<Selectors::per_lane, 16>);
  table.add("v_permlane64_b32", vop1(103), between_vgprs(swap_wave_halves));

  using Like = MemoryAccess::Kind;
  table.add("ds_swizzle_b32", ds(53), through_lds(swizzle, Like::load));
  table.add("ds_permute_b32", ds(178), through_lds(permute_forward, Like::atomic));
  table.add("ds_bpermute_b32", ds(179), through_lds(permute_backward, Like::atomic));
  table.add("ds_bpermute_fi_b32", ds(205).gfx12(),
            through_lds(permute_backward, Like::atomic).with_parameter(true));

  table.add("v_movreld_b32", vop1(66), {move_relative<offset_result>, Type::b32, {Type::b32}});
  table.add("v_movrels_b32", vop1(67), between_vgprs(move_relative<offset_source>));
  table.add("v_movrelsd_b32", vop1(68), between_vgprs(move_relative<offset_both>));
  table.add("v_movrelsd_2_b32", vop1(72), between_vgprs(move_relative<offset_each>));
  table.add("v_swap_b32", vop1(101), between_vgprs(swap_registers<no_offsets>));
  table.add("v_swap_b16", vop1(102), between_vgprs(swap_registers<no_offsets>, Type::b16));
  table.add("v_swaprel_b32", vop1(104), between_vgprs(swap_registers<offset_each>));
}

}  // namespace sim::shader
