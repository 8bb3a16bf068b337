// A decoded instruction: what is left once the encoding no longer matters.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "shader/decode/semantics.hpp"
#include "shader/port.hpp"
#include "shader/scoreboard.hpp"

namespace sim::shader {

// Scalar sources that are not registers, by their operand numbers.
enum class Special : u8 {
  shared_base = 235,
  shared_limit = 236,
  private_base = 237,
  private_limit = 238,
  vcc_is_zero = 251,
  exec_is_zero = 252,
  scc = 253,
};

struct Operand {
  enum class Kind : u8 { none, vgpr, sgpr, constant, special };

  bool present() const { return kind != Kind::none; }
  bool is_vgpr() const { return kind == Kind::vgpr; }
  RegisterRange registers() const;

  Kind kind = Kind::none;
  Type type = Type::none;
  u8 dwords = 0;
  u8 index = 0;        // The first register, or a Special.
  u8 shift = 0;        // Where a narrow value, or the first of a pair, sits in its register.
  u8 high_shift = 16;  // Where the second of a pair sits.
  bool widen = false;  // The register holds a half, which v_fma_mix reads as a float.
  u32 clear_sign = 0;  // The abs and neg modifiers, as masks of the top dword.
  u32 flip_sign = 0;
  u64 constant = 0;
};

// Data-parallel primitives: the first source comes from another lane of the same row of 16.
struct Dpp {
  static constexpr u8 outside = 0xFF;

  std::array<u8, 16> source_lane{};
  u64 enabled_lanes = ~u64{0};
  bool fetch_inactive = false;
  bool zero_if_missing = false;  // Otherwise a lane with no source is not written.
};

struct RegisterUse {
  // A load may overwrite the result of an earlier one that is sure to arrive first.
  bool may_follow(Stream earlier) const { return (ordered_after >> static_cast<u8>(earlier)) & 1; }

  RegisterRange registers;
  u8 ordered_after = 0;  // A bit for each Stream.
};

// What Instruction::source holds for a memory instruction.
namespace slot {
inline constexpr unsigned address = 0;  // VGPRs; for a buffer, the index and then the offset.
inline constexpr unsigned data = 1;
inline constexpr unsigned base = 2;   // SGPRs: an address or a buffer descriptor.
inline constexpr unsigned extra = 3;  // A scalar offset, or the second data of an LDS instruction.
}  // namespace slot

enum class OutputScale : u8 { none, twice, four_times, half };

struct Instruction {
  u64 end() const { return address + size; }
  const Semantics& semantics() const { return definition->semantics; }
  std::string name() const;

  Handler execute = nullptr;
  u64 address = 0;
  Instruction* next = nullptr;  // Links that the interpreter fills in as it goes.
  Instruction* branch_target = nullptr;
  u8 size = 0;
  Unit unit = Unit::other;
  u16 vgprs_needed = 0;
  // It cannot stop the wave, branch, wait, change a mode, or look at the PC or the clock.
  bool is_straight = false;

  LaneKernel kernel = nullptr;
  bool modifies_sources = false;
  bool clamp = false;
  OutputScale output_scale = OutputScale::none;
  u32 parameter = 0;  // Semantics::parameter, or the encoding's bits where they mean the same.
  i32 immediate = 0;

  Operand result;
  Operand mask_result;  // A lane mask, or SCC.
  std::array<Operand, max_sources> source;

  CachePolicy policy;
  bool indexed = false;  // Buffer addressing.
  bool has_offset = false;

  const Definition* definition = nullptr;
  std::unique_ptr<Dpp> dpp;
  std::vector<Instruction> parts;  // Of a VOPD or packed instruction; they run as if at once.
  std::vector<RegisterUse> uses;
};

}  // namespace sim::shader
