// Instructions that treat a register as four bytes: permutes, averages and sums of differences.
#include "shader/decode/table.hpp"
#include "shader/execute/context.hpp"
#include "shader/execute/lane_kernel.hpp"

namespace sim::shader {
namespace {

u32 byte_of(u64 value, unsigned index) { return bits(value, 8 * index + 7, 8 * index); }
u32 distance(u32 a, u32 b) { return a > b ? a - b : b - a; }

u32 selected_byte(u64 bytes, u32 selector) {
  if (selector < 8) return byte_of(bytes, selector);
  if (selector < 12) return bit(bytes, 16 * (selector - 8) + 15) ? 0xFF : 0;  // A half's sign.
  return selector == 12 ? 0 : 0xFF;
}

u32 permute(u32 high, u32 low, u32 selectors) {
  u32 result = 0;
  for (unsigned i = 0; i < 4; ++i) {
    result |= selected_byte(join_words(low, high), byte_of(selectors, i)) << (8 * i);
  }
  return result;
}

u32 average(u32 a, u32 b, u32 round_up) {
  u32 result = 0;
  for (unsigned i = 0; i < 4; ++i) {
    result |= (byte_of(a, i) + byte_of(b, i) + (byte_of(round_up, i) & 1)) / 2 << (8 * i);
  }
  return result;
}

// The masked kind skips bytes where the reference is zero.
enum class Sad : u8 { plain, masked };

template <Sad Kind>
u32 byte_distances(u32 value, u32 reference) {
  u32 sum = 0;
  for (unsigned i = 0; i < 4; ++i) {
    if (Kind == Sad::masked && byte_of(reference, i) == 0) continue;
    sum += distance(byte_of(value, i), byte_of(reference, i));
  }
  return sum;
}

template <Sad Kind, unsigned Shift = 0>
Exact<u32> sad_u8(u32 a, u32 b, u32 sum) {
  return {(i64{byte_distances<Kind>(a, b)} << Shift) + sum};
}

Exact<u32> sad_u16(u32 a, u32 b, u32 sum) {
  return {i64{sum} + distance(a & 0xFFFF, b & 0xFFFF) + distance(a >> 16, b >> 16)};
}

Exact<u32> sad_u32(u32 a, u32 b, u32 sum) { return {i64{sum} + distance(a, b)}; }

// Four sums, of windows one byte apart.
template <Sad Kind>
u64 quad_sad(u64 bytes, u32 reference, u64 sums) {
  u64 result = 0;
  for (unsigned i = 0; i < 4; ++i) {
    const u64 sum =
        byte_distances<Kind>(low_word(bytes >> (8 * i)), reference) + (sums >> (16 * i));
    result |= (sum & 0xFFFF) << (16 * i);
  }
  return result;
}

void quad_sad_u32(Context& context, const Instruction& instruction) {
  const VectorRegister low = context.read_lanes(instruction.source[0], 0);
  const VectorRegister high = context.read_lanes(instruction.source[0], 1);
  const VectorRegister reference = context.read_lanes(instruction.source[1]);
  std::array<VectorRegister, 4> sums;
  for (unsigned i = 0; i < 4; ++i) sums[i] = context.read_lanes(instruction.source[2], i);
  for (unsigned i = 0; i < 4; ++i) {
    for (unsigned lane = 0; lane < max_lanes; ++lane) {
      const u32 window = low_word(join_words(low[lane], high[lane]) >> (8 * i));
      const i64 sum = sad_u8<Sad::masked>(window, reference[lane], sums[i][lane]).value;
      sums[i][lane] = instruction.clamp ? saturate<u32>(sum) : static_cast<u32>(sum);
    }
    context.write_lanes(instruction.result.index + i, sums[i], context.wave.exec());
  }
}

bool use_four_sums(Instruction& instruction, Target /*target*/) {
  instruction.result.dwords = 4;
  instruction.source[2].dwords = 4;
  return instruction.source[2].kind != Operand::Kind::sgpr;
}

u16 saturate_to_bytes(Pair<i16> values) {
  return static_cast<u16>(saturate<u8>(values.low) | saturate<u8>(values.high) << 8);
}

}  // namespace

void define_vector_bytes(Table& table) {
  table.add("v_perm_b32", vop3(580), each_lane<permute>);
  table.add("v_lerp_u8", vop3(533), each_lane<average>);
  table.add("v_sad_u8", vop3(546), each_lane<sad_u8<Sad::plain>>);
  table.add("v_sad_hi_u8", vop3(547), each_lane<sad_u8<Sad::plain, 16>>);
  table.add("v_sad_u16", vop3(548), each_lane<sad_u16>);
  table.add("v_sad_u32", vop3(549), each_lane<sad_u32>);
  table.add("v_msad_u8", vop3(569), each_lane<sad_u8<Sad::masked>>);
  table.add("v_qsad_pk_u16_u8", vop3(570), each_lane<quad_sad<Sad::plain>>);
  table.add("v_mqsad_pk_u16_u8", vop3(571), each_lane<quad_sad<Sad::masked>>);
  table.add("v_mqsad_u32_u8", vop3(573),
            {.execute = quad_sad_u32,
             .result = Type::b32,
             .sources = {Type::b64, Type::b32, Type::b32},
             .adjust = use_four_sums});
  table.add("v_sat_pk_u8_i16", vop1(98), each_lane<saturate_to_bytes>);
}

}  // namespace sim::shader
