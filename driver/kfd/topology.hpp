// The GPUs as KFD lists them in sysfs. Reading this opens no device. libhsakmt reads the same
// files, but hides `gpu_id` in old releases and lets the environment rewrite the target.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace barewave::kfd {

struct Node {
  std::uint32_t gpu_id = 0;
  std::uint32_t target_version = 0;  ///< 0 on kernels too old to say.
  std::uint32_t render_minor = 0;
  std::uint64_t unique_id = 0;
  std::string pci_address;

  std::uint32_t compute_units = 0;
  std::uint32_t shader_engines = 0;
  std::uint32_t arrays_per_engine = 0;
  std::uint32_t waves_per_cu = 0;
  std::uint32_t scratch_waves_per_cu = 0;

  std::uint64_t vram_bytes = 0;
  bool large_bar = false;
  bool pcie_atomics = true;

  std::uint32_t firmware_version = 0;
  std::uint32_t sdma_firmware_version = 0;
  bool firmware_reports_exceptions = false;

  /// The kernel's own context-save sizes; 0 where it does not publish them.
  std::uint32_t save_area_bytes = 0;
  std::uint32_t control_stack_bytes = 0;
};

/// Gives nothing for a CPU, or for a GPU that this process's device cgroup hides.
std::optional<Node> read_node(const std::filesystem::path& directory);

/// Every GPU in the kernel's order, or nothing if the kernel has no KFD.
std::optional<std::vector<Node>> read_topology();

}  // namespace barewave::kfd
