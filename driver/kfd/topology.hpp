// The GPUs as KFD lists them in sysfs. Reading this opens no device. libhsakmt reads the same
// files, but hides `gpu_id` in old releases and lets the environment rewrite the target.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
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

  /// Such as "gfx1036 at 0000:0e:00.0".
  std::string label() const;
};

/// Gives nothing for a CPU, or for a GPU that this process's device cgroup hides.
std::optional<Node> read_node(const std::filesystem::path& directory);

/// Every GPU in the kernel's order, or nothing if the kernel has no KFD.
std::optional<std::vector<Node>> read_topology();

/// The first GPU whose MES firmware is too old for RUNTIME_ENABLE, or null. That ioctl goes to the
/// MES of every GPU, so one such GPU keeps exceptions off on all of them.
const Node* find_old_scheduler(std::span<const Node> gpus);

/// The first GPU that only one process can debug at a time, or null.
const Node* find_single_debug_vmid(std::span<const Node> gpus);

/// False under amdgpu.cwsr_enable=0.
bool saves_contexts();

}  // namespace barewave::kfd
