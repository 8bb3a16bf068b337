// A GPU as it sits in this machine: its addresses, its numbers, and the sizes Linux derives for it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "profile.hpp"

namespace sim {

struct Card {
  static constexpr std::uint32_t vendor_id = 0x1002;
  static constexpr std::uint32_t first_render_minor = 128;
  static constexpr std::uint32_t sdma_queues_per_engine = 6;  ///< Linux keeps two more for itself.
  static constexpr std::uint32_t eop_bytes = 4096;
  static constexpr std::uint32_t memory_mhz = 1250;

  const Profile& profile;
  std::uint32_t index;

  std::uint32_t node() const { return index + 1; }  ///< Node 0 is the CPU.
  std::uint32_t gpu_id() const { return 0x5a17 + index * 0x0d31; }
  std::uint32_t render_minor() const { return first_render_minor + index; }
  std::uint32_t pci_bus() const { return 0xa3 + index * 4; }
  std::uint32_t location_id() const { return pci_bus() << 8; }
  std::string pci_address() const;

  std::uint64_t vram_bytes() const;
  /// Whether KFD serves its VRAM allocations from GTT: Linux's apu_prefer_gtt.
  bool prefers_gtt() const;
  /// Whether the CPU and other GPUs can reach all of VRAM.
  bool large_bar() const;
  std::uint64_t visible_vram_bytes() const { return large_bar() ? vram_bytes() : 256 << 20; }
  bool pcie_atomics() const;

  std::uint32_t compute_pipes() const { return profile.generation == Generation::gfx12 ? 2 : 4; }
  std::uint32_t mec_firmware() const;
  std::uint32_t sdma_firmware() const;
  bool has_old_firmware() const;
  std::uint32_t capability() const;
  std::uint32_t debug_properties() const;

  /// The parts of a queue's context-save area, as kfd_queue_ctx_save_restore_size has them.
  std::uint32_t control_stack_bytes() const;
  std::uint32_t save_area_bytes() const;
  std::uint32_t debug_area_bytes() const;
};

const std::vector<Card>& cards();

std::uint64_t system_memory_bytes();
/// How much of it all GPUs together may hold.
std::uint64_t gtt_limit();

}  // namespace sim
