// The GPUs that can be simulated. A new target of a known generation is one more row.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace sim {

/// gfx10 GPUs are only listed and given memory: they stand for a GPU that a driver must skip.
enum class Generation { gfx10, gfx11, gfx11_5, gfx12 };

/// The version of the graphics and compute block, by which Linux chooses its workarounds.
struct IpVersion {
  std::uint32_t major;
  std::uint32_t minor;
  std::uint32_t revision;
};

struct Profile {
  static constexpr std::uint32_t simds_per_cu = 2;
  static constexpr std::uint32_t waves_per_simd = 16;
  static constexpr std::uint32_t waves_per_cu = simds_per_cu * waves_per_simd;
  static constexpr std::uint32_t scratch_slots_per_cu = 32;
  static constexpr std::uint32_t lds_bytes = 64 * 1024;
  static constexpr std::uint64_t clock_hz = 100'000'000;  ///< The rate of GPU timestamps.

  std::string_view name;
  std::uint32_t target_version;  ///< As in sysfs: major * 10000 + minor * 100 + step.
  Generation generation;
  IpVersion gc;
  std::uint32_t device_id;
  std::uint32_t pci_revision;
  std::uint32_t shader_engines;
  std::uint32_t arrays_per_engine;
  std::uint32_t cus_per_array;  ///< Before harvesting.
  std::uint32_t cus;            ///< After harvesting.
  std::uint32_t vgpr_bytes_per_cu;
  std::uint32_t l2_blocks;
  std::uint32_t sdma_engines;
  std::uint32_t vram_mib;
  std::uint32_t memory_bus_bits;
  std::uint32_t engine_mhz;
  bool integrated;
  std::uint32_t external_revision;  ///< With the family, how Mesa and ROCr tell the dies apart.

  constexpr std::uint32_t arrays() const { return shader_engines * arrays_per_engine; }

  /// The CUs that one shader array kept. Harvesting takes the last WGP of the last arrays.
  constexpr std::uint32_t cus_in(std::uint32_t engine, std::uint32_t array) const {
    const std::uint32_t harvested_arrays = (arrays() * cus_per_array - cus) / 2;
    const bool harvested = array * shader_engines + engine >= arrays() - harvested_arrays;
    return cus_per_array - (harvested ? 2 : 0);
  }

  /// Linux's kfd_dbg_has_cwsr_workaround: waves run privileged, and traps are off by default.
  constexpr bool has_cwsr_workaround() const {
    return gc.major == 11 && gc.minor == 0 && gc.revision <= 3;
  }

  /// From gfx11 on, the MES firmware schedules queues, and any number of processes can be debugged.
  constexpr bool has_mes() const { return gc.major >= 11; }
};

// clang-format off
inline constexpr std::array<Profile, 11> profiles{{
//  name       version generation           GC          device  rev   SE SA CU/SA CUs VGPRs    L2  SDMA VRAM   bus  MHz   iGPU   die
  {"gfx1100", 110000, Generation::gfx11,   {11, 0, 0}, 0x744c, 0xc8, 6, 2, 8,    96, 0x60000, 24, 2,   24560, 384, 2482, false, 0x01},
  {"gfx1101", 110001, Generation::gfx11,   {11, 0, 3}, 0x747e, 0xc8, 3, 2, 10,   60, 0x60000, 16, 2,   16368, 256, 2254, false, 0x20},
  {"gfx1102", 110002, Generation::gfx11,   {11, 0, 2}, 0x7489, 0x00, 2, 2, 8,    28, 0x40000, 8,  2,   8176,  128, 1700, false, 0x10},
  {"gfx1103", 110003, Generation::gfx11,   {11, 0, 1}, 0x15bf, 0xc1, 1, 2, 6,    12, 0x40000, 4,  1,   4096,  128, 2700, true,  0x01},
  {"gfx1150", 110500, Generation::gfx11_5, {11, 5, 0}, 0x150e, 0xc1, 1, 2, 8,    16, 0x40000, 4,  1,   4096,  128, 2900, true,  0x01},
  {"gfx1151", 110501, Generation::gfx11_5, {11, 5, 1}, 0x1586, 0xc1, 2, 2, 10,   40, 0x60000, 8,  1,   16384, 256, 2900, true,  0xc1},
  {"gfx1152", 110502, Generation::gfx11_5, {11, 5, 2}, 0x1114, 0xc2, 1, 2, 4,    8,  0x40000, 4,  1,   512,   128, 3000, true,  0x40},
  {"gfx1153", 110503, Generation::gfx11_5, {11, 5, 3}, 0x1902, 0xc0, 1, 1, 4,    4,  0x40000, 2,  1,   512,   128, 2800, true,  0x50},
  {"gfx1200", 120000, Generation::gfx12,   {12, 0, 0}, 0x7590, 0xc0, 2, 2, 8,    32, 0x60000, 16, 2,   16304, 128, 2700, false, 0x40},
  {"gfx1201", 120001, Generation::gfx12,   {12, 0, 1}, 0x7550, 0xc0, 4, 2, 8,    64, 0x60000, 32, 2,   16304, 256, 2400, false, 0x50},
  {"gfx1036", 100306, Generation::gfx10,   {10, 3, 6}, 0x164e, 0xc1, 1, 1, 2,    2,  0x40000, 2,  1,   512,   128, 2200, true,  0x01},
}};
// clang-format on

/// Null when no GPU has that name.
constexpr const Profile* find_profile(std::string_view name) {
  for (const Profile& profile : profiles) {
    if (profile.name == name) return &profile;
  }
  return nullptr;
}

}  // namespace sim
