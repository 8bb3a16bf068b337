// Where a queue's kernels print and assert. Its memory is made when the first such kernel is
// launched. Any thread may use it, since any may have to report the queue's fault.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "device/device_state.hpp"
#include "loader/log.hpp"

namespace barewave::queue {

class Console {
 public:
  /// Makes the log, and gives its address. The queue's own thread calls this, once.
  std::uint64_t open(detail::DeviceState& device, Deadline deadline,
                     const memory::CopyEngine::Check& check);

  /// Moves finished messages out of the log, to make room there.
  void drain();
  std::string take_text();
  std::vector<Assertion> assertions();
  /// Call once the queue's waves have been destroyed.
  void recover();

 private:
  std::mutex mutex_;
  kfd::Block memory_;
  kfd::Block counters_;  ///< In VRAM, where atomics work on any machine.
  std::optional<loader::Log> log_;
  std::string text_;
};

}  // namespace barewave::queue
