// What all the queues of a GPU share. It is guarded by the scheduler's lock; threads that help to
// run waves take `shared_by_waves` before they change anything.
#pragma once

#include <mutex>
#include <vector>

#include "check/ordering.hpp"
#include "check/random.hpp"
#include "engines/compute_units.hpp"
#include "engines/counters.hpp"
#include "engines/gpu.hpp"
#include "memory/memory.hpp"

namespace sim {

struct Hardware {
  Hardware(const Profile& profile, const GpuOptions& options)
      : profile(profile),
        options(options),
        random(options.seed),
        memory(options.strict),
        ordering(options.seed),
        compute_units(profile),
        counters(profile, this->options, drm_memory) {}

  bool is_gfx12() const { return profile.generation == Generation::gfx12; }

  void unmap(u64 address, u64 bytes) {
    if (!memory.unmap(address, bytes)) return;
    if (options.strict) ordering.forget_range(address, bytes);
    code_unmapped = true;
  }

  /// The kernel leaves traps off where it needs waves to be privileged, until a debugger attaches.
  bool traps_enabled() const { return debugger_attached || !profile.has_cwsr_workaround(); }

  /// Whether the rules object to an atomic there, because it would have to cross PCIe.
  bool lacks_atomics_at(u64 address, bool passes_l2) const {
    if (options.pcie_atomics || !options.strict || profile.integrated) return false;
    const Mapping* mapping = memory.page_table().find(address);
    return mapping != nullptr && !mapping->vram && (mapping->uncached || passes_l2);
  }

  void count_if_over_bus(u64 BusTraffic::* counter, u64 address) {
    const Mapping* mapping = memory.page_table().find(address);
    if (mapping != nullptr && !mapping->vram) ++(bus_traffic.*counter);
  }

  /// True with the rules on, now and then.
  bool sometimes(u64 one_in) { return options.strict && random.one_in(one_in); }

  const Profile& profile;
  const GpuOptions options;
  Random random;
  Memory memory;
  Memory drm_memory{false};
  Ordering ordering;
  ComputeUnits compute_units;
  Counters counters;
  BusTraffic bus_traffic;

  u64 trap_handler = 0;
  u64 trap_memory = 0;
  bool debugger_attached = false;

  // Since waves last ran.
  bool code_invalidated = false;
  bool code_unmapped = false;

  std::vector<Interrupt> interrupts;  ///< Raised, and not yet delivered.
  std::mutex shared_by_waves;
};

}  // namespace sim
