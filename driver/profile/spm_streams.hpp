// The PM4 that sets up, starts and stops the streaming performance monitor.
//
// These streams are only for a DRM job in a VM with a reserved VMID. The monitor finds its ring
// through the VMID of the last such job, so from a KFD queue it would write to another process.
#pragma once

#include <cstdint>

#include <barewave/pm4.hpp>

#include "profile/chip.hpp"

namespace barewave::profile {

struct SpmRing {
  std::uint64_t address;  ///< Aligned to 32 bytes, as is the size.
  std::uint32_t bytes;
  std::uint32_t interval;  ///< In shader clocks.
};

pm4::Stream start_spm(const Chip& chip, const Pass& pass, const SpmRing& ring);
pm4::Stream stop_spm(const Chip& chip, const Pass& pass);

}  // namespace barewave::profile
