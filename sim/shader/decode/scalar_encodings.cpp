// SOP1, SOP2, SOPC, SOPK and SOPP.
#include <algorithm>

#include "shader/bits.hpp"
#include "shader/decode/decoder.hpp"

namespace sim::shader {
namespace {

constexpr Operand scc{
    .kind = Operand::Kind::special, .type = Type::mask, .index = static_cast<u8>(Special::scc)};

Opcode opcode_of(u32 word) {
  switch (bits(word, 29, 23)) {
    case 0b1111101: return sop1(bits(word, 15, 8));
    case 0b1111110: return sopc(bits(word, 22, 16));
    case 0b1111111: return sopp(bits(word, 22, 16));
    default: return bits(word, 29, 28) == 3 ? sopk(bits(word, 27, 23)) : sop2(bits(word, 29, 23));
  }
}

// The operand numbers of the sources, in the order that the instruction takes them.
std::array<unsigned, max_sources> source_numbers(u32 word, Encoding encoding, Form form) {
  const unsigned first = bits(word, 7, 0);
  const unsigned second = bits(word, 15, 8);
  const unsigned destination = bits(word, 22, 16);
  switch (encoding) {
    case Encoding::sop1: return {first, destination};
    case Encoding::sopk: return {0, form == Form::literal_addend ? code::literal : destination};
    default:
      if (form == Form::literal_factor) return {first, code::literal, second};
      return {first, second, form == Form::literal_addend ? code::literal : destination};
  }
}

}  // namespace

void decode_scalar_alu(Decoder& decoder, Instruction& out) {
  const u32 word = decoder.word(0);
  const Opcode opcode = opcode_of(word);
  const bool is_control = opcode.encoding == Encoding::sopp;
  if (!decoder.look_up(out, opcode, is_control ? Unit::other : Unit::salu)) return;
  out.immediate = static_cast<i16>(word);
  if (is_control) return;

  const Semantics& semantics = out.semantics();
  const auto numbers = source_numbers(word, opcode.encoding, semantics.form);
  for (unsigned i = 0; i < max_sources && semantics.sources[i] != Type::none; ++i) {
    const Type type = semantics.sources[i];
    if (type == Type::mask) {
      out.source[i] = scc;
    } else if (opcode.encoding == Encoding::sopk && i == 0) {
      out.source[i] = Decoder::constant(bits(word, 15, 0), type);
    } else {
      out.source[i] = decoder.source(numbers[i], type);
    }
  }
  out.result = decoder.scalar_result(bits(word, 22, 16), semantics.result);
  if (semantics.mask_result) out.mask_result = scc;
}

}  // namespace sim::shader
