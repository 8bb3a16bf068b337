// One launch of one kernel, checked against the GPU's limits, and the memory contents that follow
// from it. Direct launches and plans share this.
#pragma once

#include <cstddef>
#include <cstdint>

#include <barewave/aql.hpp>
#include <barewave/launch.hpp>

#include "queue/loaded_kernel.hpp"

namespace barewave::queue {

struct Dispatch {
  /// Throws an Error that names the limit, if the launch exceeds one.
  Dispatch(const LoadedKernel& kernel, const Launch& launch, std::uint32_t stack_bytes);

  const LoadedKernel* kernel;
  Extent items;
  Extent group;
  Order order;
  MathTraps math_traps;
  std::uint32_t dynamic_lds_bytes;
  std::uint32_t lds_bytes = 0;
  std::uint32_t scratch_bytes = 0;  ///< For each work-item, its stack included.

  std::uint64_t scratch_wave_bytes() const {
    return std::uint64_t{scratch_bytes} * kernel->info.wave_size;
  }

  /// Writes the kernel's `hidden_bytes`. The firmware fills in none of them, even on AQL.
  void write_hidden_arguments(std::byte* hidden, std::uint64_t log_address) const;

  /// The packet, but for its signal and the address of its arguments.
  aql::Packet packet() const;
};

}  // namespace barewave::queue
