// What an instruction takes and does, apart from its name and opcode.
#pragma once

#include <array>
#include <string>

#include "shader/interpreter.hpp"
#include "shader/types.hpp"

namespace sim::shader {

struct Context;
struct Instruction;
struct LaneInputs;
struct LaneResults;

struct Target {
  bool is_gfx12() const { return generation == Generation::gfx12; }

  Generation generation;
  unsigned lanes;
};

// An operand's type decides its size, which half of a register it can name, what a constant means
// there, and whether MODE applies to it.
enum class Type : u8 {
  none,
  b8,
  b16,
  bf16,
  f16,
  b32,
  f32,
  f16_pair,
  bf16_pair,
  b64,
  i64,
  f64,
  mask,  // One bit a lane; SCC for a scalar instruction.
};

constexpr bool is_narrow(Type type) { return type >= Type::b8 && type <= Type::f16; }
constexpr bool is_pair(Type type) { return type == Type::f16_pair || type == Type::bf16_pair; }
constexpr bool is_wide(Type type) { return type >= Type::b64 && type <= Type::f64; }
constexpr bool is_float(Type type) {
  return type == Type::f16 || type == Type::f32 || type == Type::f64;
}

// Where the operands are, when they are not simply in the encoding's fields in order.
enum class Form : u8 {
  plain,
  accumulate,      // The last source is the destination.
  literal_factor,  // The second source is a literal.
  literal_addend,  // The last source is a literal.
  implicit_vcc,    // The mask source is always VCC.
  scalar_result,   // A vector encoding whose destination is an SGPR.
  writes_exec,     // v_cmpx
  packed,          // Runs once on each half.
  packed_accumulate,
  mixed,         // Each source is a float or a half. The parameter is the result's shift.
  signs_in_neg,  // The parameter is NEG, then NEG_HI, then OPSEL.
  parameter_in_opsel,
};

enum class Denormals : u8 { by_mode, flushed, kept };

inline constexpr unsigned max_sources = 4;
inline constexpr unsigned host_isa_count = 3;

using Handler = void (*)(Context&, const Instruction&);

// Computes 32 lanes, and returns their bits of the mask result.
using LaneKernel = u32 (*)(const LaneInputs&, LaneResults*);

struct MemoryAccess {
  enum class Kind : u8 { none, load, store, atomic };
  enum class Part : u8 { whole, low_half, high_half };

  unsigned dwords() const { return (bytes + 3U) / 4; }

  Kind kind = Kind::none;
  u8 bytes = 0;
  bool sign_extend = false;
  Part part = Part::whole;  // Of the data register.
  u64 (*combine)(u64 previous, u64 operand, u64 compare) = nullptr;
  bool compares = false;    // The atomic takes a second operand.
  bool returns = false;     // An LDS atomic; the others say so in their encoding.
  u16 pair_stride = 0;      // LDS: there are two addresses, whose offsets count this many bytes.
  bool by_lane_id = false;  // The address comes from the lane's number, not from a VGPR.
};

struct Semantics {
  constexpr Semantics with(Form new_form) const {
    Semantics changed = *this;
    changed.form = new_form;
    return changed;
  }
  constexpr Semantics with(Denormals new_denormals) const {
    Semantics changed = *this;
    changed.denormals = new_denormals;
    return changed;
  }
  constexpr Semantics with(Unit new_unit) const {
    Semantics changed = *this;
    changed.unit = new_unit;
    return changed;
  }
  constexpr Semantics with_parameter(u32 value) const {
    Semantics changed = *this;
    changed.parameter = value;
    return changed;
  }

  Handler execute = nullptr;  // Null to run `kernels` on the lanes.
  Type result = Type::none;
  std::array<Type, max_sources> sources{};
  bool mask_result = false;
  Form form = Form::plain;
  u32 parameter = 0;        // For a function that serves several opcodes.
  Unit unit = Unit::other;  // Where the encoding does not tell.

  std::array<LaneKernel, host_isa_count> kernels{};
  // The kernels again, as whole handlers for an instruction with no modifiers.
  std::array<Handler, host_isa_count> plain_handlers{};
  LaneKernel saturating_kernel = nullptr;  // For integer results with the clamp bit.
  bool computes_every_lane = false;        // Inactive ones too.
  bool uses_float_mode = false;
  Denormals denormals = Denormals::by_mode;

  MemoryAccess memory;

  // Why the instruction is not simulated, if it is not.
  const char* refusal = nullptr;

  // Finishes decoding an unusual instruction; false if its operands are illegal.
  bool (*adjust)(Instruction&, Target) = nullptr;
};

struct Definition {
  std::string name;
  Semantics semantics;
};

}  // namespace sim::shader
