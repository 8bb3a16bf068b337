#include "queue/timeline.hpp"

#include <algorithm>

#include "device/backoff.hpp"

namespace barewave::queue {

using namespace std::chrono_literals;
using device::Clock;

Deadline deadline_after(std::chrono::nanoseconds timeout) {
  const auto now = Clock::now();
  return timeout < never - now ? now + std::max(timeout, 0ns) : never;
}

Timeline::Timeline(const QueueSetup& setup, const Scratch& scratch, std::uint64_t first_launch)
    : device(setup.device),
      event(device->gpu.kfd.process, kfd::Event::Kind::signal),
      completion(device->gpu.kfd, setup.protocol, setup.options.ring_bytes, setup.start),
      history(completion.slots(), first_launch),
      console_(setup.console),
      spin_(setup.options.spin),
      hardware_(std::in_place, *device, setup.protocol, setup.options, event, scratch) {
  device->add_gate(gate);
  reclaimer_id_ = device->reclaimer.watch(completion);
}

Timeline::~Timeline() { close(); }

void Timeline::wait(const std::function<bool()>& done, Wake wake, Deadline deadline) {
  if (done()) return;
  device::Watcher& watcher = device->gpu.watcher;
  const auto start = Clock::now();
  for (auto now = start;; now = Clock::now()) {
    const std::uint64_t age = event.age;
    const bool is_spinning = now - start < spin_;
    if (is_spinning ? device::spin_briefly(done) : done()) return;

    watcher.poll();
    if (const auto failure = find_failure()) {
      // The fault may lie in work that came after what is waited for.
      if (done()) return;
      report(failure);
    }
    if (now >= deadline) return time_out(done);

    if (is_spinning) continue;
    if (wake == Wake::by_interrupt) {
      watcher.sleep(event, age, longest_sleep(deadline - now));
    } else {
      device::back_off(std::min(now - start, deadline - now));
    }
  }
}

std::chrono::milliseconds Timeline::longest_sleep(Clock::duration left) {
  // Interrupts can be lost, and another queue's fault does not raise this queue's event.
  const std::scoped_lock lock(mutex_);
  const Clock::duration bound = dependencies_.empty() ? 250ms : 10ms;
  return std::chrono::ceil<std::chrono::milliseconds>(std::min(left, bound));
}

void Timeline::time_out(const std::function<bool()>& done) {
  std::optional<Timeout> timeout;
  {
    const std::scoped_lock lock(mutex_);
    if (!failure_) {
      const bool waits_for_children = children_ && completion.finished() == completion.submitted();
      fault::Snapshot snapshot =
          pause_and_look(waits_for_children ? children_->hardware() : *hardware_);
      snapshot.assertions = console_->assertions();
      snapshot.waits_for_fence = blocking_fence() != nullptr;
      timeout = fault::make_timeout(snapshot);
      resume();
    }
  }
  if (done()) return;
  check();
  throw Timeout(*timeout);
}

std::exception_ptr Timeline::find_failure() {
  std::unique_lock lock(mutex_);
  if (!failure_) stop_if_faulted();
  if (failure_) return failure_;

  const auto fence = blocking_fence();
  if (!fence) return nullptr;
  lock.unlock();
  const auto cause = fence->timeline->find_failure();
  if (!cause || fence->is_done()) return nullptr;
  lock.lock();
  if (!failure_) stop(cause);
  return failure_;
}

void Timeline::report(const std::exception_ptr& failure) {
  if (!has_reported_to_this_thread()) {
    const std::scoped_lock lock(mutex_);
    told_.push_back(std::this_thread::get_id());
  }
  std::rethrow_exception(failure);
}

void Timeline::check() {
  device->gpu.watcher.poll();
  if (const auto failure = find_failure()) report(failure);
}

bool Timeline::has_reported_to_this_thread() {
  const std::scoped_lock lock(mutex_);
  return std::ranges::count(told_, std::this_thread::get_id()) != 0;
}

void Timeline::stop_if_faulted() {
  const bool child_faulted = children_ && children_->hardware().has_faulted();
  if (!hardware_->has_faulted() && !child_faulted && !device->gpu.loss()) return;

  ComputeQueue& culprit =
      child_faulted && !hardware_->has_faulted() ? children_->hardware() : *hardware_;
  fault::Snapshot snapshot = pause_and_look(culprit);
  // A wild access raises a wave's exception and a VM fault, in either order, and only the second
  // says that the GPU is lost.
  if (std::ranges::count(decode_payload(snapshot.payload), Exception::wave_memory_violation) != 0) {
    await_loss();
  }
  snapshot.trap_records = device->trap_area().take_records(culprit.doorbell_id());
  snapshot.assertions = console_->assertions();
  if (const auto loss = device->gpu.loss()) {
    snapshot.recoverable = false;
    snapshot.faulting_page = loss->faulting_page;
    snapshot.reset = loss->reset;
    snapshot.buffers = device->heap.buffers();
    device->close_gates(false);
  }
  stop(std::make_exception_ptr(fault::make_fault(snapshot)));
}

void Timeline::await_loss() {
  for (const auto until = Clock::now() + 1s; !device->gpu.loss() && Clock::now() < until;) {
    device->gpu.watcher.sleep(event, event.age, 10ms);
  }
}

bool Timeline::pause(ComputeQueue& queue) {
  if (queue.try_pause()) return true;
  // Linux answers a queue that it cannot preempt with a reset, which it announces a little later.
  await_loss();
  return false;
}

fault::Snapshot Timeline::pause_and_look(ComputeQueue& queue) {
  // With the gate shut, the owner takes the lock before it goes on.
  *gate.is_open = false;
  const device::Gpu& gpu = device->gpu;
  const bool is_aql = queue.protocol() == Protocol::aql;
  fault::Snapshot snapshot{.target = &gpu.target,
                           .protocol = is_aql ? "AQL" : "PM4",
                           .handler_runs = gpu.runs_trap_handler(),
                           .handler_address = device->trap_handler_address(),
                           .kernel_reports_exceptions = gpu.info.unreported_exceptions.empty()};
  if (pause(queue)) snapshot.save_area = queue.saved_waves();
  snapshot.payload = queue.payload();
  snapshot.queue_error = queue.firmware_error();
  snapshot.code = device->catalog.loaded_code();

  if (&queue != &*hardware_) return snapshot;
  history.describe(
      {.finished = completion.finished(),
       .submitted = completion.submitted(),
       .has_finished_early = [&](auto number) { return completion.has_finished_early(number); },
       .ring_slot =
           [&](auto number) {
             const auto slot = arch::low_dword((number - 1) % completion.slots());
             return is_aql ? std::optional(slot) : std::nullopt;
           }},
      device->catalog, snapshot);
  return snapshot;
}

std::vector<ComputeQueue*> Timeline::hardware_queues() {
  if (children_) return {&*hardware_, &children_->hardware()};
  return {&*hardware_};
}

void Timeline::resume() {
  try {
    for (ComputeQueue* queue : hardware_queues()) queue->resume();
  } catch (const Error&) {
    stop(std::current_exception());
    throw;
  }
}

void Timeline::stop(std::exception_ptr failure) {
  // A drained queue has no wave to stop, and none that could have left a record.
  if (!completion.is_drained()) {
    for (ComputeQueue* queue : hardware_queues()) {
      pause(*queue);
      device->trap_area().take_records(queue->doorbell_id());
    }
  }
  failure_ = std::move(failure);
  has_failed_ = true;
  *gate.is_open = false;
}

std::shared_ptr<detail::FenceState> Timeline::blocking_fence() {
  const auto unmet = std::ranges::find_if(
      dependencies_, [](const Dependency& dependency) { return !dependency.fence->is_done(); });
  // The work before the dependency has every right to finish.
  if (unmet == dependencies_.end() || completion.finished() + 1 < unmet->number) return nullptr;
  return unmet->fence;
}

void Timeline::add_dependency(std::shared_ptr<detail::FenceState> fence) {
  forget_met_dependencies();
  const std::scoped_lock lock(mutex_);
  dependencies_.push_back({std::move(fence), completion.submitted()});
}

void Timeline::forget_met_dependencies() {
  const std::scoped_lock lock(mutex_);
  while (!dependencies_.empty() && dependencies_.front().fence->is_done()) {
    dependencies_.pop_front();
  }
}

void Timeline::set_scratch(const Scratch& scratch) {
  const std::scoped_lock lock(mutex_);
  if (failure_ || hardware_->protocol() != Protocol::aql) return;
  // The firmware may keep the old values for as long as the queue is on the hardware.
  if (!hardware_->try_pause()) throw Error("pausing a queue to give it more scratch failed");
  hardware_->set_scratch(scratch);
  resume();
}

void Timeline::open_children(const QueueOptions& options, const detail::Allocation& handle) {
  if (children_) return;
  auto children = std::make_unique<Children>(*device, options, event, handle);
  const std::scoped_lock lock(mutex_);
  children_ = std::move(children);
  completion.expect_children();
}

void Timeline::inspect(QueueStatus& status) {
  const std::scoped_lock lock(mutex_);
  const fault::Snapshot snapshot = pause_and_look(*hardware_);
  std::exception_ptr unreadable;
  try {
    status.waves = fault::list_waves(snapshot);
  } catch (const Error&) {
    unreadable = std::current_exception();
  }
  if (!failure_) resume();
  if (unreadable) std::rethrow_exception(unreadable);

  status.last_finished = snapshot.last_finished;
  for (const auto& launch : snapshot.unfinished) status.unfinished.push_back(launch.info);
}

void Timeline::discard() {
  const std::scoped_lock lock(mutex_);
  if (failure_) return;
  stop(std::make_exception_ptr(
      Error("the work before this fence was discarded: its queue was cancelled or destroyed")));
}

void Timeline::close() {
  if (!hardware_ || device->gpu.is_inherited()) return;
  discard();
  {
    const std::scoped_lock lock(mutex_);
    // The parents go first, since they write to the children's ring.
    hardware_.reset();
    children_.reset();
    dependencies_.clear();
  }
  device->remove_gate(gate);
  device->reclaimer.forget(reclaimer_id_);
}

}  // namespace barewave::queue

namespace barewave::detail {

FenceState::FenceState(std::shared_ptr<queue::Timeline> owner)
    : timeline(std::move(owner)),
      memory(timeline->device->allocate(sizeof(aql::Signal), Memory::host)) {
  signal() = {.value = 1};
}

}  // namespace barewave::detail
