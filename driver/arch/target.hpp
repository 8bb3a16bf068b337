// Every difference between the supported GPUs. Code elsewhere reads a row and never tests a name.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "arch/bits.hpp"

namespace barewave::arch {

/// Selects the trap handler and the layout of wave registers. gfx11.5 counts as gfx11.
enum class Isa { gfx11, gfx12 };

struct Generation {
  Isa isa;
  std::string_view generic_name;     ///< The target whose code runs on the whole generation.
  std::uint8_t generic_elf_machine;  ///< Its EF_AMDGPU_MACH value.
  bool has_trap_present_bit;         ///< RSRC2 bit 6. On gfx12 that bit is DYNAMIC_VGPR.
  bool has_metadata_cache_flush;     ///< Whether a release also flushes the GLM cache.
  bool sdma_fence_has_system_bit;    ///< Whether an SDMA fence says that it targets system memory.
  /// Before Linux 6.14, gmc_v12_0_get_vm_pte let L2 cache system memory whatever its flags.
  bool l2_may_hold_system_memory;
  Field scratch_wave_size;  ///< TMPRING_SIZE.WAVESIZE.
};

/// Which chips must run their waves privileged, to work around a context-save erratum.
enum class PrivErratum { none, always, with_two_arrays_per_engine };

struct Target {
  std::string_view name;
  std::uint32_t version;     ///< `gfx_target_version` in KFD's topology.
  std::uint8_t elf_machine;  ///< EF_AMDGPU_MACH.
  const Generation& generation;
  std::uint32_t vgpr_bytes_per_cu;
  PrivErratum priv_erratum;
  /// Whether the kernels that do not publish their save area's size took this chip for a smaller
  /// one.
  bool linux_undersized_save_area = false;
};

/// The oldest Linux that errors recommend: it has what every target needs.
inline constexpr std::string_view sufficient_linux = "Linux 6.18.4";

inline constexpr std::uint32_t max_workgroup_items = 1024;
inline constexpr std::uint32_t max_lds_bytes = 64 * 1024;

std::span<const Target> targets();

/// Both give null for a GPU that barewave does not support.
const Target* find_target(std::uint32_t version);
const Target* find_target(std::string_view name);

/// The LLVM name of any `gfx_target_version`, supported or not: 90010 is "gfx90a".
std::string target_name(std::uint32_t version);

}  // namespace barewave::arch
