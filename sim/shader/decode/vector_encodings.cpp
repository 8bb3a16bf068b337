// VOP1, VOP2, VOPC, VOP3, VOP3P and VOPD, with DPP.
#include "shader/bits.hpp"
#include "shader/decode/decoder.hpp"

namespace sim::shader {
namespace {

constexpr unsigned half_shift = 16;

using SourceNumbers = std::array<unsigned, max_sources>;

bool accumulates(Form form) { return form == Form::accumulate || form == Form::packed_accumulate; }
bool is_packed(Form form) { return form == Form::packed || form == Form::packed_accumulate; }

void set_sign_modifiers(Operand& operand, bool absolute, bool negate) {
  u32 sign = 0x8000'0000;
  if (is_narrow(operand.type)) sign = 0x8000;
  if (is_pair(operand.type)) sign = 0x8000'8000;
  if (absolute) operand.clear_sign = sign;
  if (negate) operand.flip_sign = sign;
}

// The lane of the row that `lane` reads, for each DPP_CTRL; empty for a reserved one.
std::optional<unsigned> dpp16_source(unsigned control, unsigned lane) {
  const unsigned amount = control & 15;
  if (control < 0x100) return (lane & ~3U) | ((control >> (2 * (lane & 3))) & 3);
  if (control == 0x140) return 15 - lane;
  if (control == 0x141) return lane ^ 7;
  switch (control >> 4) {
    case 0x10: return lane + amount < 16 ? lane + amount : Dpp::outside;
    case 0x11: return lane >= amount ? lane - amount : Dpp::outside;
    case 0x12: return (lane - amount) & 15;
    case 0x15: return amount;
    case 0x16: return lane ^ amount;
    default: return std::nullopt;
  }
}

Dpp decode_dpp16(Decoder& decoder, u32 word) {
  Dpp dpp{.enabled_lanes = 0, .fetch_inactive = bit(word, 18), .zero_if_missing = bit(word, 19)};
  for (unsigned lane = 0; lane < dpp.source_lane.size(); ++lane) {
    const auto source = dpp16_source(bits(word, 16, 8), lane);
    if (!source) decoder.reject();
    dpp.source_lane[lane] = static_cast<u8>(source.value_or(0));
  }
  for (unsigned lane = 0; lane < max_lanes; ++lane) {
    const bool enabled = bit(word, 28 + lane / 16) && bit(word, 24 + lane % 16 / 4);
    dpp.enabled_lanes |= u64{enabled} << lane;
  }
  return dpp;
}

Dpp decode_dpp8(u32 word, bool fetch_inactive) {
  Dpp dpp{.fetch_inactive = fetch_inactive, .zero_if_missing = true};
  for (unsigned lane = 0; lane < dpp.source_lane.size(); ++lane) {
    dpp.source_lane[lane] = static_cast<u8>((lane & 8) | ((word >> (8 + 3 * (lane & 7))) & 7));
  }
  return dpp;
}

// Returns the number of the first source, which is in the DPP word if there is one.
unsigned decode_dpp(Decoder& decoder, Instruction& out, unsigned number) {
  if (number != code::dpp16 && number != code::dpp8 && number != code::dpp8_fetch_inactive) {
    return number;
  }
  const u32 word = decoder.word(decoder.fixed_words);
  out.dpp = std::make_unique<Dpp>(number == code::dpp16
                                      ? decode_dpp16(decoder, word)
                                      : decode_dpp8(word, number == code::dpp8_fetch_inactive));
  return code::first_vgpr + bits(word, 7, 0);
}

void decode_operands(Decoder& decoder, Instruction& out, SourceNumbers numbers,
                     unsigned destination, unsigned mask_destination) {
  const Semantics& semantics = out.semantics();
  if (accumulates(semantics.form)) numbers[2] = code::first_vgpr + destination;
  if (semantics.form == Form::literal_addend) numbers[2] = code::literal;
  if (semantics.form == Form::literal_factor) numbers = {numbers[0], code::literal, numbers[1]};
  if (semantics.form == Form::implicit_vcc) numbers[3] = sreg::vcc;
  if (semantics.form == Form::writes_exec) mask_destination = sreg::exec;

  if (semantics.sources[0] != Type::none) numbers[0] = decode_dpp(decoder, out, numbers[0]);
  for (unsigned i = 0; i < max_sources && semantics.sources[i] != Type::none; ++i) {
    out.source[i] = decoder.source(numbers[i], semantics.sources[i]);
  }
  if (semantics.form == Form::scalar_result) {
    out.result = decoder.scalar_result(destination, semantics.result);
  } else if (semantics.result != Type::none) {
    out.result = Decoder::vgprs(destination, decoder.dwords_of(semantics.result), semantics.result);
  }
  if (semantics.mask_result) out.mask_result = decoder.scalar_result(mask_destination, Type::mask);
}

// Where no OPSEL can say otherwise, both halves of a pair get an inline constant.
void repeat_inline_constant(Operand& operand, unsigned number) {
  if (operand.kind != Operand::Kind::constant || number == code::literal) return;
  operand.constant = join_halves(low_word(operand.constant), low_word(operand.constant));
}

// In the short encodings, the top bit of a 16-bit VGPR's number picks the half.
void select_half_by_number(Operand& operand) {
  if (!operand.is_vgpr() || !is_narrow(operand.type) || operand.type == Type::b8) return;
  operand.shift = bit(operand.index, 7) ? half_shift : 0;
  operand.index &= 0x7F;
}

struct HalfSelection {
  unsigned high_halves;  // A bit for each source.
  unsigned negated;
};

// A packed instruction becomes one 16-bit instruction for each half of its result.
void split_into_halves(Instruction& out, const std::array<HalfSelection, 2>& halves) {
  for (unsigned half = 0; half < halves.size(); ++half) {
    Instruction part{.clamp = out.clamp, .result = out.result, .source = out.source};
    part.definition = out.definition;
    if (out.dpp) part.dpp = std::make_unique<Dpp>(*out.dpp);
    part.result.shift = static_cast<u8>(half * half_shift);
    for (unsigned i = 0; i < 3; ++i) {
      part.source[i].shift = bit(halves[half].high_halves, i) ? half_shift : 0;
      set_sign_modifiers(part.source[i], false, bit(halves[half].negated, i));
    }
    out.parts.push_back(std::move(part));
  }
}

Opcode short_opcode(u32 word) {
  if (bits(word, 30, 25) == 0b111111) return vop1(bits(word, 15, 9));
  if (bits(word, 30, 25) == 0b111110) return vopc(bits(word, 24, 17));
  return vop2(bits(word, 30, 25));
}

void apply_opsel(Instruction& out, unsigned opsel) {
  if (out.semantics().form == Form::parameter_in_opsel) {
    out.parameter = opsel;
    return;
  }
  for (unsigned i = 0; i < 3; ++i) {
    if (is_narrow(out.source[i].type) && bit(opsel, i)) out.source[i].shift = half_shift;
  }
  if (out.source[0].type == Type::b8 && bit(opsel, 1)) out.source[0].shift += 8;
  if (out.result.type == Type::b8) {
    out.result.shift = static_cast<u8>(8 * bits(opsel, 3, 2));
  } else if (is_narrow(out.result.type) && out.result.is_vgpr() && bit(opsel, 3)) {
    out.result.shift = half_shift;
  }
  if (accumulates(out.semantics().form)) out.source[2].shift = out.result.shift;
}

SourceNumbers long_source_numbers(u32 second_word) {
  return {bits(second_word, 8, 0), bits(second_word, 17, 9), bits(second_word, 26, 18)};
}

void decode_dual_part(Decoder& decoder, Instruction& whole, unsigned opcode, u32 sources,
                      unsigned destination) {
  Instruction part;
  if (!decoder.look_up(part, vopd(opcode), Unit::valu)) return;
  const unsigned first = bits(sources, 8, 0);
  decode_operands(decoder, part, {first, code::first_vgpr + bits(sources, 16, 9), sreg::vcc},
                  destination, sreg::null);
  if (is_pair(part.source[0].type)) repeat_inline_constant(part.source[0], first);
  if (part.dpp) decoder.reject();
  whole.parts.push_back(std::move(part));
}

}  // namespace

void decode_vop32(Decoder& decoder, Instruction& out) {
  const u32 word = decoder.word(0);
  if (!decoder.look_up(out, short_opcode(word), Unit::valu)) return;
  const unsigned first = bits(word, 8, 0);
  decode_operands(decoder, out, {first, code::first_vgpr + bits(word, 16, 9), sreg::vcc},
                  bits(word, 24, 17), sreg::vcc);
  const bool packed = is_packed(out.semantics().form);
  if (packed || is_pair(out.source[0].type)) repeat_inline_constant(out.source[0], first);
  if (out.dpp && first == code::dpp16) {
    const u32 modifiers = decoder.word(1);
    set_sign_modifiers(out.source[0], bit(modifiers, 21), bit(modifiers, 20));
    set_sign_modifiers(out.source[1], bit(modifiers, 23), bit(modifiers, 22));
  }
  if (packed) return split_into_halves(out, {{{0b000, 0}, {0b111, 0}}});
  for (Operand& source : out.source) select_half_by_number(source);
  select_half_by_number(out.result);
}

void decode_vop3(Decoder& decoder, Instruction& out) {
  const u32 word = decoder.word(0);
  const u32 second = decoder.word(1);
  if (!decoder.look_up(out, vop3(bits(word, 25, 16)), Unit::valu)) return;
  const Semantics& semantics = out.semantics();
  const Form form = semantics.form;
  if (form == Form::literal_addend || form == Form::literal_factor || is_packed(form)) {
    return decoder.reject();
  }

  // With two results, the second one's register takes the place of ABS and OPSEL.
  const bool two_results = semantics.mask_result && semantics.result != Type::none;
  const unsigned destination = bits(word, 7, 0);
  decode_operands(decoder, out, long_source_numbers(second), destination,
                  two_results ? bits(word, 14, 8) : destination);
  for (unsigned i = 0; i < 3; ++i) {
    set_sign_modifiers(out.source[i], !two_results && bit(word, 8 + i), bit(second, 29 + i));
  }
  if (!two_results) apply_opsel(out, bits(word, 14, 11));
  out.clamp = bit(word, 15);
  out.output_scale = static_cast<OutputScale>(bits(second, 28, 27));
}

void decode_vop3p(Decoder& decoder, Instruction& out) {
  const u32 word = decoder.word(0);
  const u32 second = decoder.word(1);
  if (!decoder.look_up(out, vop3p(bits(word, 22, 16)), Unit::valu)) return;
  const SourceNumbers numbers = long_source_numbers(second);
  decode_operands(decoder, out, numbers, bits(word, 7, 0), sreg::null);
  out.clamp = bit(word, 15);

  const HalfSelection low{bits(word, 13, 11), bits(second, 31, 29)};
  const HalfSelection high{bits(second, 28, 27) | bits(word, 14, 14) << 2, bits(word, 10, 8)};
  const Form form = out.semantics().form;
  if (form == Form::packed) return split_into_halves(out, {low, high});
  if (form == Form::signs_in_neg) {
    out.parameter = low.negated | high.negated << 3 | low.high_halves << 6;
    return;
  }
  if (form == Form::mixed) out.result.shift = static_cast<u8>(out.parameter);
  for (unsigned i = 0; i < 3; ++i) {
    Operand& source = out.source[i];
    if (form == Form::mixed && bit(high.high_halves, i)) {
      if (!source.is_vgpr()) source.constant = decoder.source(numbers[i], Type::f16).constant;
      source.widen = true;
    }
    if (source.widen || is_pair(source.type)) {
      source.shift = bit(low.high_halves, i) ? half_shift : 0;
    }
    if (is_pair(source.type)) {
      source.high_shift = bit(high.high_halves, i) ? half_shift : 0;
      source.flip_sign = u32{bit(low.negated, i)} << 15 | u32{bit(high.negated, i)} << 31;
    } else {
      set_sign_modifiers(source, bit(high.negated, i), bit(low.negated, i));  // NEG_HI is ABS.
    }
  }
}

void decode_vopd(Decoder& decoder, Instruction& out) {
  const u32 word = decoder.word(0);
  const u32 second = decoder.word(1);
  if (decoder.target.lanes != 32) return decoder.reject();
  // The two destinations are always one even and one odd.
  const unsigned x_destination = bits(second, 31, 24);
  const unsigned y_destination = bits(second, 23, 17) << 1 | (~x_destination & 1);
  decode_dual_part(decoder, out, bits(word, 25, 22), word, x_destination);
  decode_dual_part(decoder, out, bits(word, 21, 17), second, y_destination);
  out.unit = Unit::valu;
}

}  // namespace sim::shader
