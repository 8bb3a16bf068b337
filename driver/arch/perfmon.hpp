// The performance counters' registers and events, and how they differ between generations.
// Registers go by their absolute dword address.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "arch/bits.hpp"
#include "arch/target.hpp"

namespace barewave::arch::perfmon {

/// Says which instance of a block the other registers reach.
namespace gfx_index {
inline constexpr std::uint32_t address = 0xC200;
inline constexpr Field instance{7, 0};
// The instance of a block that lies in a WGP, as in PAL's BuildGrbmGfxIndex. A further bit picks
// the far side of the SPI, where these chips have no WGP, even with five in an array.
inline constexpr Field cu_in_wgp{1, 0};
inline constexpr Field wgp{4, 2};
inline constexpr Field array{15, 8};
inline constexpr Field engine{23, 16};
inline constexpr std::uint32_t all_arrays = 1U << 29;
inline constexpr std::uint32_t all_instances = 1U << 30;
inline constexpr std::uint32_t all_engines = 1U << 31;
inline constexpr std::uint32_t broadcast = all_engines | all_arrays | all_instances;
}  // namespace gfx_index

/// CP_PERFMON_CNTL.
namespace control {
inline constexpr std::uint32_t address = 0xD808;
enum class State { reset, start, stop };
inline constexpr Field counters{3, 0};
inline constexpr Field spm{7, 4};
inline constexpr Field sample{10};
}  // namespace control

enum class Block : std::uint8_t { grbm, sq, gl2c, ta };
inline constexpr std::array blocks{Block::grbm, Block::sq, Block::gl2c, Block::ta};

/// What a block has one instance for.
enum class Scope : std::uint8_t { gpu, l2_block, engine, wgp, cu };

struct BlockRegisters {
  const char* name;
  Scope scope;
  std::uint8_t slots;
  std::uint8_t spm_slots;
  std::uint8_t spm_block;  ///< Its number in a muxsel.
  bool has_64_bits;        ///< Whether a high register follows each of `results`.
  std::array<std::uint16_t, 8> selects;
  std::array<std::uint16_t, 8> results;
};

struct MuxselFields {
  Field counter;
  Field instance;
  Field array;
  Field block;
};

/// A muxsel RAM's address register. Its data register is the next.
struct MuxselRams {
  std::uint16_t global;
  std::uint16_t engine;
};

struct Hardware {
  std::array<BlockRegisters, blocks.size()> by_block;

  MuxselFields muxsel;
  MuxselRams muxsel_rams;
  std::array<std::uint16_t, 4> timestamp_muxsels;
  bool has_one_segment_size;        ///< For all shader engines, rather than one for each.
  bool gates_spm_clock;             ///< Whether the stream itself must ungate it.
  bool can_stop_spm;                ///< If not, SPM goes straight from running to reset.
  std::uint32_t ring_pointer_unit;  ///< In bytes.

  const BlockRegisters& operator[](Block block) const {
    return by_block[static_cast<std::size_t>(block)];
  }
};

const Hardware& hardware(Isa isa);
/// barewave cannot open a gfx10 GPU. Its row describes SPM alone.
const Hardware& gfx10_hardware();

struct Event {
  static constexpr std::uint16_t absent = 0xFFFF;

  const char* name;
  Block block;
  std::uint16_t gfx11;
  std::uint16_t gfx12;
  const char* description;

  std::optional<std::uint16_t> number(Isa isa) const;
};

std::span<const Event> events();

}  // namespace barewave::arch::perfmon
