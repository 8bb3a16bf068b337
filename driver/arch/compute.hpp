// Fields of the compute dispatch registers, and the sizes that follow from a GPU's shape.
#pragma once

#include <cstdint>

#include "arch/bits.hpp"
#include "arch/target.hpp"

namespace barewave::arch {

namespace rsrc1 {
inline constexpr Field privileged{20};
inline constexpr Field wgp_mode{29};
}  // namespace rsrc1

namespace rsrc2 {
inline constexpr Field trap_present{6};
inline constexpr Field lds_granules{23, 15};
inline constexpr Field math_traps{30, 24};
}  // namespace rsrc2

inline constexpr std::uint32_t lds_granule_bytes = 512;

/// A descriptor leaves RSRC2's LDS size at 0, for whoever dispatches to fill in.
constexpr std::uint32_t with_lds(std::uint32_t rsrc2, std::uint32_t lds_bytes) {
  return (rsrc2 & ~rsrc2::lds_granules.mask()) |
         rsrc2::lds_granules(divide_up(lds_bytes, lds_granule_bytes));
}

/// RSRC2's LDS size alone, for a size that is known to fit.
constexpr std::uint32_t lds_bits(std::uint32_t lds_bytes) {
  return (lds_bytes + lds_granule_bytes - 1) / lds_granule_bytes << rsrc2::lds_granules.low;
}

/// Code and scratch addresses go into registers without their low 8 bits.
inline constexpr unsigned address_shift = 8;

/// Whether the kernel leaves this chip's traps off, and its waves must run privileged instead.
bool has_priv_erratum(const Target& target, std::uint32_t arrays_per_engine);

/// The most work-items that one workgroup can have before it runs out of VGPRs.
std::uint32_t items_that_vgprs_allow(const Target& target, std::uint32_t vgprs,
                                     std::uint32_t wave_size, bool wgp_mode);

/// The parts of a context-save area. The kernel works out the same sizes, and rejects others.
struct SaveAreaSizes {
  std::uint32_t control_stack_bytes = 0;
  std::uint32_t save_bytes = 0;  ///< The control stack and the waves.
  std::uint32_t debug_bytes = 0;
};

SaveAreaSizes save_area_sizes(const Target& target, std::uint32_t compute_units);

struct ScratchSizes {
  std::uint64_t wave_bytes = 0;
  std::uint64_t total_bytes = 0;
  std::uint32_t tmpring_size = 0;  ///< The COMPUTE_TMPRING_SIZE register.
};

std::uint64_t max_scratch_wave_bytes(const Target& target);

/// Scratch for `most_waves` at once. Past `budget` bytes it holds fewer, which only slows a launch,
/// but always a whole workgroup on each shader engine.
ScratchSizes scratch_sizes(const Target& target, std::uint64_t wave_bytes, std::uint32_t most_waves,
                           std::uint32_t shader_engines, std::uint64_t budget);

}  // namespace barewave::arch
