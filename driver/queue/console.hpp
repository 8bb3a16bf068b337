// Where a queue's kernels print and assert. Its memory is made when the first such kernel is
// launched. Any thread may use it, since any may have to report the queue's fault.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "loader/log.hpp"
#include "queue/context.hpp"

namespace barewave::queue {

class Console {
 public:
  /// The log's address. Only the queue's own thread calls this.
  std::uint64_t open(detail::DeviceState& device);

  /// Moves finished messages out of the log, to make room there.
  void drain();
  std::string take_text();
  std::vector<Assertion> assertions();
  /// Call once the queue's waves have been destroyed.
  void recover();

 private:
  std::mutex mutex_;
  std::shared_ptr<detail::Allocation> memory_;
  std::shared_ptr<detail::Allocation> counters_;
  std::optional<loader::Log> log_;
  std::string text_;
};

}  // namespace barewave::queue
