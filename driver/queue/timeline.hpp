// The life of one hardware queue, from its creation until it is destroyed or a fault replaces it.
// It knows whether the work is going well, and if not, why. Fences keep it after its hardware has
// gone.
//
// Any thread may wait on it and so be the one to find its fault. The members marked as the owner's
// are for the thread that has the Queue.
#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include <barewave/queue.hpp>

#include "device/watcher.hpp"
#include "fault/snapshot.hpp"
#include "kfd/event.hpp"
#include "queue/children.hpp"
#include "queue/completion.hpp"
#include "queue/compute_queue.hpp"
#include "queue/console.hpp"
#include "queue/context.hpp"
#include "queue/history.hpp"

namespace barewave::queue {

using Deadline = device::Clock::time_point;
inline constexpr Deadline never = Deadline::max();

Deadline deadline_after(std::chrono::nanoseconds timeout);

/// What stays the same when a fault replaces a queue's hardware.
struct QueueSetup {
  std::shared_ptr<detail::DeviceState> device;
  Protocol protocol;
  QueueOptions options;
  std::shared_ptr<Console> console;
  /// The number before the first piece of work on a PM4 queue.
  std::uint64_t start = 0;
};

class Timeline {
 public:
  Timeline(const QueueSetup& setup, const Scratch& scratch, std::uint64_t first_launch);
  Timeline(const Timeline&) = delete;
  Timeline& operator=(const Timeline&) = delete;
  ~Timeline();

  const std::shared_ptr<detail::DeviceState> device;
  const Id id = reserve_ids();
  Gate gate;
  kfd::Event event;
  Completion completion;
  History history;

  /// Whether the GPU raises `event` when a wait's condition comes true.
  enum class Wake { by_interrupt, by_polling };

  /// Spins and then sleeps until `done`. Throws the queue's failure, or Timeout.
  void wait(const std::function<bool()>& done, Wake wake, Deadline deadline = never);

  /// Why the unfinished work never will finish, or null. The first to find a fault stops the queue.
  /// On a healthy queue this makes no system call.
  std::exception_ptr find_failure();
  [[noreturn]] void report(const std::exception_ptr& failure);
  /// Looks for a lost GPU too, and reports any failure.
  void check();

  bool has_failed() const { return has_failed_; }
  bool has_reported_to_this_thread();

  // The owner's.

  ComputeQueue& hardware() { return *hardware_; }
  void set_scratch(const Scratch& scratch);
  void open_children(const QueueOptions& options, const detail::Allocation& handle);
  bool children_are_done() const { return !children_ || children_->are_done(); }
  /// The work submitted last holds the queue until `fence` is done.
  void add_dependency(std::shared_ptr<detail::FenceState> fence);
  void forget_met_dependencies();
  /// Fills in the launches and waves.
  void inspect(QueueStatus& status);
  /// Stops the unfinished work for good.
  void discard();
  /// Discards, and destroys the hardware queue.
  void close();

 private:
  struct Dependency {
    std::shared_ptr<detail::FenceState> fence;
    std::uint64_t number;
  };

  // These need the lock.
  std::vector<ComputeQueue*> hardware_queues();
  bool pause(ComputeQueue& queue);
  fault::Snapshot pause_and_look(ComputeQueue& queue);
  void resume();
  void stop(std::exception_ptr failure);
  void stop_if_faulted();
  void await_loss();
  std::shared_ptr<detail::FenceState> blocking_fence();

  void time_out(const std::function<bool()>& done);
  std::chrono::milliseconds longest_sleep(device::Clock::duration left);

  std::shared_ptr<Console> console_;
  std::chrono::nanoseconds spin_;
  memory::Reclaimer::QueueId reclaimer_id_ = 0;

  std::mutex mutex_;
  std::optional<ComputeQueue> hardware_;
  std::unique_ptr<Children> children_;
  std::deque<Dependency> dependencies_;
  std::exception_ptr failure_;
  std::atomic<bool> has_failed_{false};
  std::vector<std::thread::id> told_;
};

}  // namespace barewave::queue

namespace barewave::detail {

/// A signal of its own, which goes from 1 to 0: the one thing that PM4, AQL and SDMA can all wait
/// for, and it cannot wrap.
struct FenceState {
  explicit FenceState(std::shared_ptr<queue::Timeline> timeline);

  aql::Signal& signal() const { return *memory->data<aql::Signal>(); }
  bool is_done() const { return kfd::load_from_gpu(signal().value) == 0; }

  std::shared_ptr<queue::Timeline> timeline;
  std::shared_ptr<Allocation> memory;
};

}  // namespace barewave::detail
