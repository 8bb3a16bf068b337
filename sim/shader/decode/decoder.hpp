#pragma once

#include <optional>

#include "shader/decode/instruction.hpp"
#include "shader/decode/table.hpp"

namespace sim::shader {

// Empty if fetching faults. Bits that mean nothing give an instruction that raises the
// illegal-instruction exception.
std::optional<Instruction> decode(Port& port, u64 address, Target target);

// Operand numbers that are not registers.
namespace code {
inline constexpr unsigned dpp8 = 233;
inline constexpr unsigned dpp8_fetch_inactive = 234;
inline constexpr unsigned dpp16 = 250;
inline constexpr unsigned literal = 255;
inline constexpr unsigned first_vgpr = 256;
}  // namespace code

// One instruction's decoding. The functions for the encodings fill `out`, and call `reject` on
// anything illegal.
class Decoder {
 public:
  Decoder(Port& port, u64 address, Target target)
      : target(target), port_(port), address_(address) {}

  // Fetches as far as `index`, which thereby becomes part of the instruction.
  u32 word(unsigned index);
  unsigned words_fetched() const { return fetched_; }
  bool faulted() const { return faulted_; }

  void reject() { legal_ = false; }
  bool legal() const { return legal_; }

  // Gives `out` the opcode's definition; rejects it and returns false if there is none.
  bool look_up(Instruction& out, Opcode opcode, Unit unit);

  // Any operand number. A literal follows the encoding's `fixed_words`.
  Operand source(unsigned number, Type type);
  Operand sgprs(unsigned index, unsigned dwords, Type type = Type::b32);
  Operand scalar_result(unsigned index, Type type);
  static Operand vgprs(unsigned index, unsigned dwords, Type type = Type::b32);
  static Operand constant(u64 value, Type type);
  unsigned dwords_of(Type type) const;

  const Target target;
  unsigned fixed_words = 1;

 private:
  Port& port_;
  u64 address_;
  std::array<u32, 4> words_{};
  unsigned fetched_ = 0;
  bool faulted_ = false;
  bool legal_ = true;
};

void decode_scalar_alu(Decoder& decoder, Instruction& out);
void decode_vop32(Decoder& decoder, Instruction& out);
void decode_vop3(Decoder& decoder, Instruction& out);
void decode_vop3p(Decoder& decoder, Instruction& out);
void decode_vopd(Decoder& decoder, Instruction& out);
void decode_smem(Decoder& decoder, Instruction& out);
void decode_ds(Decoder& decoder, Instruction& out);
void decode_flat(Decoder& decoder, Instruction& out);
void decode_buffer(Decoder& decoder, Instruction& out);

}  // namespace sim::shader
