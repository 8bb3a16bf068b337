// SMEM, DS, FLAT (with GLOBAL and SCRATCH), MUBUF and MTBUF, and gfx12's longer forms of them.
#include "shader/bits.hpp"
#include "shader/decode/decoder.hpp"
#include "shader/execute/context.hpp"

namespace sim::shader {
namespace {

using Kind = MemoryAccess::Kind;

i32 signed_field(u32 word, unsigned high, unsigned low) {
  return static_cast<i32>(sign_extend(bits(word, high, low), high - low + 1));
}

CachePolicy gfx11_policy(Kind kind, bool glc, bool slc, bool dlc) {
  const bool coherent = glc || kind != Kind::load;
  return {coherent ? Scope::device : Scope::compute_unit, glc, slc, dlc};
}

CachePolicy gfx12_policy(u32 scope, u32 temporal_hint) {
  return {.scope = static_cast<Scope>(scope), .temporal_hint = static_cast<u8>(temporal_hint)};
}

Operand data_registers(unsigned index, const MemoryAccess& access, unsigned copies = 1) {
  if (access.part == MemoryAccess::Part::whole) {
    return Decoder::vgprs(index, access.dwords() * copies);
  }
  Operand operand = Decoder::vgprs(index, 1, Type::b16);
  operand.shift = access.part == MemoryAccess::Part::high_half ? 16 : 0;
  return operand;
}

// For flat and buffer instructions, once the policy is known.
void decode_data(Instruction& out, unsigned data, unsigned destination) {
  const MemoryAccess& access = out.semantics().memory;
  const bool wants_old_value = out.policy.glc || bit(out.policy.temporal_hint, 0);
  if (access.kind == Kind::store || access.kind == Kind::atomic) {
    out.source[slot::data] = data_registers(data, access, access.compares ? 2 : 1);
    out.unit = Unit::vmem_store;
  }
  if (access.kind == Kind::load || (access.kind == Kind::atomic && wants_old_value)) {
    out.result = data_registers(destination, access);
  }
}

struct FlatFields {
  unsigned segment;
  unsigned opcode;
  unsigned address;
  unsigned data;
  unsigned destination;
  unsigned base;
  bool scratch_uses_vgpr;
  i32 offset;
};

FlatFields flat_fields(Decoder& decoder) {
  const u32 first = decoder.word(0);
  const u32 second = decoder.word(1);
  if (decoder.target.is_gfx12()) {
    const u32 third = decoder.word(2);
    return {.segment = bits(first, 25, 24),
            .opcode = bits(first, 21, 14),
            .address = bits(third, 7, 0),
            .data = bits(second, 30, 23),
            .destination = bits(second, 7, 0),
            .base = bits(first, 6, 0),
            .scratch_uses_vgpr = bit(second, 17),
            .offset = signed_field(third, 31, 8)};
  }
  const unsigned segment = bits(first, 17, 16);
  return {
      .segment = segment,
      .opcode = bits(first, 24, 18),
      .address = bits(second, 7, 0),
      .data = bits(second, 15, 8),
      .destination = bits(second, 31, 24),
      .base = bits(second, 22, 16),
      .scratch_uses_vgpr = bit(second, 23),
      .offset = segment == 0 ? static_cast<i32>(bits(first, 11, 0)) : signed_field(first, 12, 0)};
}

struct BufferFields {
  Opcode opcode;
  unsigned address;
  unsigned data;
  unsigned descriptor;
  unsigned scalar_offset;
  unsigned format;
  bool indexed;
  bool has_offset;
  bool reports_residency;
  u32 offset;
};

BufferFields buffer_fields(Decoder& decoder) {
  const u32 first = decoder.word(0);
  const u32 second = decoder.word(1);
  if (decoder.target.is_gfx12()) {
    const u32 third = decoder.word(2);
    return {
        .opcode = {bit(first, 21) ? Encoding::typed_buffer : Encoding::buffer, bits(first, 20, 14)},
        .address = bits(third, 7, 0),
        .data = bits(second, 7, 0),
        .descriptor = bits(second, 15, 9),
        .scalar_offset = bits(first, 6, 0),
        .format = bits(second, 29, 23),
        .indexed = bit(second, 31),
        .has_offset = bit(second, 30),
        .reports_residency = bit(first, 22),
        .offset = bits(third, 31, 8)};
  }
  return {.opcode = bit(first, 27) ? Opcode{Encoding::typed_buffer, bits(first, 18, 15)}
                                   : Opcode{Encoding::buffer, bits(first, 25, 18)},
          .address = bits(second, 7, 0),
          .data = bits(second, 15, 8),
          .descriptor = 4 * bits(second, 20, 16),
          .scalar_offset = bits(second, 31, 24),
          .format = bits(first, 25, 19),
          .indexed = bit(second, 23),
          .has_offset = bit(second, 22),
          .reports_residency = bit(second, 21),
          .offset = bits(first, 11, 0)};
}

// `glc`, `slc` and `dlc` are gfx11's bit numbers, which differ between the encodings.
CachePolicy vector_policy(Decoder& decoder, Kind kind, unsigned glc, unsigned slc, unsigned dlc) {
  const u32 first = decoder.word(0);
  const u32 second = decoder.word(1);
  if (decoder.target.is_gfx12()) return gfx12_policy(bits(second, 19, 18), bits(second, 22, 20));
  return gfx11_policy(kind, bit(first, glc), bit(first, slc), bit(first, dlc));
}

}  // namespace

void decode_smem(Decoder& decoder, Instruction& out) {
  const u32 first = decoder.word(0);
  const u32 second = decoder.word(1);
  const bool gfx12 = decoder.target.is_gfx12();
  const unsigned opcode = gfx12 ? bits(first, 18, 13) : bits(first, 25, 18);
  if (!decoder.look_up(out, smem(opcode), Unit::smem)) return;
  const MemoryAccess& access = out.semantics().memory;
  if (access.kind == Kind::none) return;

  const unsigned base_dwords = out.parameter;
  out.source[slot::base] = decoder.sgprs(2 * bits(first, 5, 0), base_dwords);
  out.source[slot::extra] = decoder.source(bits(second, 31, 25), Type::b32);
  out.result = decoder.sgprs(bits(first, 12, 6), access.dwords());
  out.immediate = signed_field(second, gfx12 ? 23 : 20, 0);
  out.policy = gfx12 ? gfx12_policy(bits(first, 22, 21), bits(first, 24, 23))
                     : gfx11_policy(Kind::load, bit(first, 14), false, bit(first, 13));
}

void decode_ds(Decoder& decoder, Instruction& out) {
  const u32 first = decoder.word(0);
  const u32 second = decoder.word(1);
  if (!decoder.look_up(out, ds(bits(first, 25, 18)), Unit::lds)) return;
  if (!decoder.target.is_gfx12() && bit(first, 17)) {
    out.execute = [](Context& context, const Instruction& instruction) {
      context.unimplemented(instruction, "the global data share is not simulated");
    };
    return;
  }
  const MemoryAccess& access = out.semantics().memory;
  if (access.kind == Kind::none) return;

  const bool two_addresses = access.pair_stride != 0;
  out.immediate = static_cast<i32>(bits(first, 15, 0));
  if (!access.by_lane_id) out.source[slot::address] = Decoder::vgprs(bits(second, 7, 0), 1);
  if (access.kind != Kind::load) {
    out.source[slot::data] = data_registers(bits(second, 15, 8), access);
    if (two_addresses || access.compares) {
      out.source[slot::extra] = data_registers(bits(second, 23, 16), access);
    }
  }
  if (access.kind == Kind::load || access.returns) {
    out.result = data_registers(bits(second, 31, 24), access, two_addresses ? 2 : 1);
  }
}

void decode_flat(Decoder& decoder, Instruction& out) {
  constexpr std::array segments{Encoding::flat, Encoding::scratch, Encoding::global};
  const FlatFields fields = flat_fields(decoder);
  if (fields.segment >= segments.size()) return decoder.reject();
  const Encoding segment = segments[fields.segment];
  if (!decoder.look_up(out, {segment, fields.opcode}, Unit::vmem_load)) return;
  const MemoryAccess& access = out.semantics().memory;
  out.policy = vector_policy(decoder, access.kind, 14, 15, 13);
  if (access.kind == Kind::none) return;

  // "off" is the null register; earlier generations wrote it as 0x7F.
  const bool has_base =
      segment != Encoding::flat && fields.base != sreg::null && fields.base != 0x7F;
  unsigned address_dwords = has_base ? 1 : 2;
  if (segment == Encoding::scratch) address_dwords = fields.scratch_uses_vgpr ? 1 : 0;
  if (access.by_lane_id) address_dwords = 0;
  out.source[slot::address] = Decoder::vgprs(fields.address, address_dwords);
  if (has_base)
    out.source[slot::base] = decoder.sgprs(fields.base, segment == Encoding::global ? 2 : 1);
  out.immediate = fields.offset;
  decode_data(out, fields.data, fields.destination);
}

void decode_buffer(Decoder& decoder, Instruction& out) {
  const BufferFields fields = buffer_fields(decoder);
  if (!decoder.look_up(out, fields.opcode, Unit::vmem_load)) return;
  const MemoryAccess& access = out.semantics().memory;
  out.policy = vector_policy(decoder, access.kind, 14, 12, 13);
  if (access.kind == Kind::none) return;
  if (fields.scalar_offset == code::literal) return decoder.reject();
  if (fields.reports_residency) out.execute = refuse;

  out.indexed = fields.indexed;
  out.has_offset = fields.has_offset;
  out.immediate = static_cast<i32>(fields.offset);
  if (fields.opcode.encoding == Encoding::typed_buffer) out.parameter = fields.format;
  out.source[slot::address] =
      Decoder::vgprs(fields.address, u32{out.indexed} + u32{out.has_offset});
  out.source[slot::base] = decoder.sgprs(fields.descriptor, 4);
  out.source[slot::extra] = decoder.source(fields.scalar_offset, Type::b32);
  decode_data(out, fields.data, fields.data);
}

}  // namespace sim::shader
