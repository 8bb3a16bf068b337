#include "shader/bits.hpp"
#include "shader/decode/decoder.hpp"

namespace sim::shader {
namespace {

constexpr unsigned zero = 128;
constexpr unsigned sixty_four = 192;
constexpr unsigned minus_sixteen = 208;
constexpr unsigned first_float = 240;

struct InlineFloat {
  u16 f16;
  u32 f32;
  u64 f64;
};

constexpr std::array<InlineFloat, 9> inline_floats{{
    {0x3800, 0x3F000000, 0x3FE0000000000000},  // 0.5
    {0xB800, 0xBF000000, 0xBFE0000000000000},
    {0x3C00, 0x3F800000, 0x3FF0000000000000},  // 1
    {0xBC00, 0xBF800000, 0xBFF0000000000000},
    {0x4000, 0x40000000, 0x4000000000000000},  // 2
    {0xC000, 0xC0000000, 0xC000000000000000},
    {0x4400, 0x40800000, 0x4010000000000000},  // 4
    {0xC400, 0xC0800000, 0xC010000000000000},
    {0x3118, 0x3E22F983, 0x3FC45F306DC9C882},  // 1 / 2 pi
}};

u64 inline_float(const InlineFloat& value, Type type) {
  if (type == Type::f16 || type == Type::f16_pair) return value.f16;
  if (type == Type::bf16 || type == Type::bf16_pair) return value.f32 >> 16;
  return is_wide(type) ? value.f64 : value.f32;
}

// A literal is always 32 bits long.
u64 extend_literal(u32 value, Type type) {
  if (type == Type::f64) return join_words(0, value);
  return type == Type::i64 ? static_cast<u64>(sign_extend(value, 32)) : value;
}

bool is_special(unsigned number) {
  const auto special = static_cast<Special>(number);
  return (special >= Special::shared_base && special <= Special::private_limit) ||
         (special >= Special::vcc_is_zero && special <= Special::scc);
}

}  // namespace

unsigned Decoder::dwords_of(Type type) const {
  if (type == Type::mask) return target.lanes / 32;
  return is_wide(type) ? 2 : 1;
}

Operand Decoder::constant(u64 value, Type type) {
  return {.kind = Operand::Kind::constant, .type = type, .constant = value};
}

Operand Decoder::vgprs(unsigned index, unsigned dwords, Type type) {
  if (dwords == 0) return {};
  return {Operand::Kind::vgpr, type, static_cast<u8>(dwords), static_cast<u8>(index)};
}

Operand Decoder::sgprs(unsigned index, unsigned dwords, Type type) {
  if (index == sreg::null) return {.type = type};
  if (index + dwords > (index < sreg::null ? sreg::null : sreg::count)) reject();
  return {Operand::Kind::sgpr, type, static_cast<u8>(dwords), static_cast<u8>(index)};
}

Operand Decoder::scalar_result(unsigned index, Type type) {
  return type == Type::none ? Operand{} : sgprs(index, dwords_of(type), type);
}

Operand Decoder::source(unsigned number, Type type) {
  if (number >= code::first_vgpr) {
    if (type == Type::mask) reject();
    return vgprs(number - code::first_vgpr, dwords_of(type), type);
  }
  if (number == sreg::null) return constant(0, type);
  if (number < sreg::count) return sgprs(number, dwords_of(type), type);
  if (number <= sixty_four) return constant(number - zero, type);
  if (number <= minus_sixteen) return constant(u64{sixty_four} - number, type);
  if (number >= first_float && number < first_float + inline_floats.size()) {
    return constant(inline_float(inline_floats[number - first_float], type), type);
  }
  if (number == code::literal) return constant(extend_literal(word(fixed_words), type), type);
  if (!is_special(number)) reject();
  return {.kind = Operand::Kind::special, .type = type, .index = static_cast<u8>(number)};
}

}  // namespace sim::shader
