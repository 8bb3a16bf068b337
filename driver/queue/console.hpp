// Where a queue's kernels print and assert. Its memory is made when the first such kernel is
// launched. Any thread may use it, since any may have to report the queue's fault.
#pragma once

#include <cstdint>
#include <memory>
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

  /// Says that this queue waits for another's work, so that waiting for it is waiting for both.
  void follow(const std::weak_ptr<Console>& other);
  /// Moves finished messages out of the log, to make room there. So too for all that it follows.
  void drain();
  std::string take_text();
  std::vector<Assertion> assertions();
  /// Call once the queue's waves have been destroyed.
  void recover();

 private:
  using Consoles = std::vector<std::shared_ptr<Console>>;

  /// Adds those that it follows to `found`, unless they are there.
  void drain_own(Consoles& found);

  std::mutex mutex_;
  kfd::Block memory_;
  kfd::Block counters_;  ///< In VRAM, where atomics work on any machine.
  std::optional<loader::Log> log_;
  std::string text_;
  std::vector<std::weak_ptr<Console>> followed_;
};

}  // namespace barewave::queue
