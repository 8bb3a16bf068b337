// Deferred release. A launch takes no reference to what it uses. Instead a dropped resource notes
// how much work each queue has been given, and goes once all of them are past that point.
// Any thread may use this.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "memory/heap.hpp"

namespace barewave::memory {

/// A queue's progress. Any thread may ask.
class Progress {
 public:
  virtual std::uint64_t submitted() const = 0;
  /// Nothing that the work up to this number used is still in use.
  virtual std::uint64_t retired() const = 0;

 protected:
  ~Progress() = default;
};

class Reclaimer {
 public:
  /// A queue must be forgotten before it is destroyed, and only once it can run nothing more.
  using QueueId = std::uint64_t;
  QueueId watch(const Progress& queue);
  void forget(QueueId id);

  void retire(std::unique_ptr<Resource> resource);
  /// Releases what the queues have passed, and says whether there was any.
  bool collect();
  /// Waits a while for running work to let go of a resource. False if none was released.
  bool await_release();

 private:
  struct Mark {
    QueueId queue;
    std::uint64_t work;
  };
  struct Retired {
    std::vector<Mark> marks;
    std::unique_ptr<Resource> resource;
  };

  bool has_passed(const Mark& mark) const;

  std::mutex mutex_;
  QueueId next_id_ = 0;
  std::map<QueueId, const Progress*> queues_;
  std::deque<Retired> waiting_;
};

}  // namespace barewave::memory
