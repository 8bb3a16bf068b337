// What kind of machine is simulated. `barewave sim` writes it into the environment, and every
// process that inherits the simulator reads it from there.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profile.hpp"

namespace sim {

inline constexpr const char* machine_variable = "BAREWAVE_SIM_MACHINE";
inline constexpr const char* seed_variable = "BAREWAVE_SIM_SEED";

/// The exit status of a process that broke one of the strict rules.
inline constexpr int broken_rule_status = 86;

inline constexpr std::size_t max_gpus = 8;
inline constexpr std::uint32_t oldest_kfd_minor = 11;  ///< Linux 6.1
inline constexpr std::uint32_t newest_kfd_minor = 17;  ///< Linux 6.12

/// What keeps a program from the GPUs.
enum class Obstacle {
  none,
  no_module,      ///< amdgpu is not loaded: the cards show on the PCI bus and nowhere else.
  no_kfd,         ///< amdgpu is loaded, but without its compute driver.
  no_devices,     ///< A container: sysfs is there, /dev/kfd and /dev/dri are not.
  no_permission,  ///< The user is not in the group that owns the devices.
};

struct Options {
  std::vector<const Profile*> gpus;
  bool strict = true;
  std::uint64_t seed = 1;
  bool small_bar = false;
  bool pcie_atomics = true;
  /// Linux before 6.14 lets a gfx12 GPU's L2 cache all system memory, whatever its flags.
  bool ignores_uncached = false;
  std::uint32_t kfd_minor = newest_kfd_minor;
  std::uint64_t vram_mib = 0;  ///< 0 leaves each GPU its own size.
  Obstacle obstacle = Obstacle::none;
  bool root = true;      ///< Whether debugfs may be read.
  std::uint64_t id = 0;  ///< The same in all processes of one machine.
};

/// The value of `machine_variable` for these options.
std::string to_text(const Options& options);

/// The machine that this process runs on.
const Options& options();

}  // namespace sim
