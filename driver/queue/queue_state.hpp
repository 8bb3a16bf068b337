// A Queue: the hardware queue of the moment, and what outlasts it when a fault replaces it. One
// thread at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include <barewave/error.hpp>
#include <barewave/queue.hpp>

#include "queue/timeline.hpp"
#include "queue/writer.hpp"

namespace barewave::detail {

struct QueueState {
  explicit QueueState(queue::QueueSetup setup);
  QueueState(const QueueState&) = delete;
  QueueState& operator=(const QueueState&) = delete;
  ~QueueState();

  /// Runs `action` on a working queue. If the queue fails meanwhile, it is replaced before the
  /// failure is thrown, so that it takes work again.
  template <class Action>
  decltype(auto) guarded(Action action) {
    try {
      if (!timeline->gate.is_open->load(std::memory_order_relaxed)) attend();
      return action();
    } catch (const Error&) {
      recover_if_failed();
      throw;
    }
  }

  /// For a launch that `Repeater::can_repeat` turned down.
  Repeater& prepare_launch(const queue::LoadedKernel& kernel, const Launch& launch);
  /// Gives the queue the scratch and log that a dispatch needs, and returns the log's address.
  std::uint64_t provide_for(const queue::Dispatch& dispatch);
  /// Must precede anything that runs waves.
  void refresh_caches();

  void wait(queue::Deadline deadline);
  /// Waits like `wait`, from inside `guarded`.
  void drain(queue::Deadline deadline = queue::never);
  void cancel();
  std::shared_ptr<FenceState> fence(queue::Timeline::Wake wake);
  std::shared_ptr<FenceState> timestamp();
  void after(const std::shared_ptr<FenceState>& fence);
  void submit(std::span<const std::uint32_t> pm4);
  std::uint64_t open_children();
  QueueStatus inspect();
  void change_batch_depth(int change);

  /// The queue's own copy engine, or null if it cannot have one.
  memory::CopyEngine* copy_engine();

  std::unique_ptr<queue::Writer> writer;
  Repeater* repeater = nullptr;  ///< The writer, as the public header knows it.
  std::shared_ptr<queue::Timeline> timeline;
  const queue::QueueSetup setup;
  DeviceState& device;
  const queue::Id id = queue::reserve_ids();
  queue::Scratch scratch;
  /// The number of the work that ended the last transfer on `copy_engine()`.
  std::uint64_t last_transfer = 0;

 private:
  void attend();
  void recover_if_failed() noexcept;
  void replace_hardware();
  void flush_interrupts();
  void request_wake(queue::Deadline deadline);
  bool is_woken() const;
  void await_gpu(queue::Deadline deadline);

  std::shared_ptr<Allocation> children_handle_;
  std::shared_ptr<void> copy_engine_claim_;
  std::unique_ptr<memory::CopyEngine> copy_engine_;
  std::int64_t wake_value_ = 0;
  std::uint64_t last_wake_ = 0;  ///< The number of the work that ended the last wake-up.
  int batch_depth_ = 0;
  bool has_timed_out_ = false;
};

}  // namespace barewave::detail
