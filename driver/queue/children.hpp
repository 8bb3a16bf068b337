// The AQL queue on which kernels enqueue other kernels. The GPU is its only producer; the host just
// watches for it to run dry.
#pragma once

#include <memory>

#include <barewave/queue.hpp>

#include "queue/compute_queue.hpp"
#include "queue/context.hpp"
#include "queue/scratch.hpp"

namespace barewave::queue {

class Children {
 public:
  static constexpr std::size_t handle_bytes = 256;

  /// Describes the new queue at `handle`, which is the address that kernels are given.
  Children(detail::DeviceState& device, const QueueOptions& options, const kfd::Event& event,
           const detail::Allocation& handle);

  ComputeQueue& hardware() { return hardware_; }
  bool are_done() const;

 private:
  Scratch scratch_;
  std::shared_ptr<detail::Allocation> arguments_;
  std::shared_ptr<detail::Allocation> counters_;
  std::shared_ptr<detail::Allocation> completions_;
  ComputeQueue hardware_;
};

}  // namespace barewave::queue
