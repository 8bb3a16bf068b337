#include "arch/compute.hpp"

#include <algorithm>

namespace barewave::arch {
namespace {

constexpr std::uint32_t simds_per_cu = 2;
constexpr std::uint32_t waves_per_simd = 16;
constexpr std::uint32_t scratch_granule_bytes = 256;

std::uint32_t whole_pages(std::uint32_t bytes) { return low_dword(round_up(bytes, page_bytes)); }

}  // namespace

bool has_priv_erratum(const Target& target, std::uint32_t arrays_per_engine) {
  return target.priv_erratum == PrivErratum::always ||
         (target.priv_erratum == PrivErratum::with_two_arrays_per_engine && arrays_per_engine > 1);
}

std::uint32_t items_that_vgprs_allow(const Target& target, std::uint32_t vgprs,
                                     std::uint32_t wave_size, bool wgp_mode) {
  constexpr std::uint32_t blocks_per_simd = 64;
  const std::uint32_t block_bytes = target.vgpr_bytes_per_cu / simds_per_cu / blocks_per_simd;
  const auto blocks = low_dword(divide_up(std::max(vgprs, 1U) * wave_size * 4, block_bytes));
  const std::uint32_t simds = wgp_mode ? 2 * simds_per_cu : simds_per_cu;
  return std::min(blocks_per_simd / blocks, waves_per_simd) * simds * wave_size;
}

SaveAreaSizes save_area_sizes(const Target& target, std::uint32_t compute_units) {
  constexpr std::uint32_t stack_header_bytes = 48;
  constexpr std::uint32_t stack_bytes_per_wave = 12;
  constexpr std::uint32_t debug_bytes_per_wave = 32;
  constexpr std::uint32_t sgpr_bytes_per_cu = 0x4000;
  constexpr std::uint32_t hardware_register_bytes_per_cu = 0x1000;

  const std::uint32_t waves = compute_units * simds_per_cu * waves_per_simd;
  const std::uint32_t bytes_per_cu =
      target.vgpr_bytes_per_cu + sgpr_bytes_per_cu + max_lds_bytes + hardware_register_bytes_per_cu;
  const std::uint32_t stack = whole_pages(stack_header_bytes + waves * stack_bytes_per_wave);
  return {.control_stack_bytes = stack,
          .save_bytes = stack + whole_pages(compute_units * bytes_per_cu),
          .debug_bytes = waves * debug_bytes_per_wave};
}

std::uint64_t max_scratch_wave_bytes(const Target& target) {
  return std::uint64_t{target.generation.scratch_wave_size.max()} * scratch_granule_bytes;
}

ScratchSizes scratch_sizes(const Target& target, std::uint64_t wave_bytes, std::uint32_t most_waves,
                           std::uint32_t shader_engines, std::uint64_t budget) {
  constexpr Field waves_per_engine{11, 0};
  constexpr std::uint64_t largest_workgroup = max_workgroup_items / 32;

  const std::uint64_t granules = divide_up(wave_bytes, scratch_granule_bytes);
  const std::uint64_t bytes = granules * scratch_granule_bytes;
  const std::uint64_t waves =
      std::max(std::min(divide_up(most_waves, shader_engines), budget / bytes / shader_engines),
               largest_workgroup);
  return {.wave_bytes = bytes,
          .total_bytes = waves * shader_engines * bytes,
          .tmpring_size = target.generation.scratch_wave_size(granules) | waves_per_engine(waves)};
}

}  // namespace barewave::arch
