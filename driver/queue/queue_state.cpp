#include "queue/queue_state.hpp"

#include <chrono>
#include <vector>

#include "fail.hpp"
#include "packets/pm4.hpp"

namespace barewave::detail {

using queue::Timeline;
using Wake = Timeline::Wake;

QueueState::QueueState(queue::QueueSetup queue_setup)
    : setup(std::move(queue_setup)), device(*setup.device) {
  device.gpu.require_usable();
  queue::check_options(setup.options, device.gpu.info);
  replace_hardware();
}

QueueState::~QueueState() {
  if (device.gpu.is_inherited()) return;
  constexpr std::chrono::seconds grace(2);
  try {
    if (!has_timed_out_ && !timeline->has_failed()) await_gpu(queue::deadline_after(grace));
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): nobody is left to tell.
  }
  // Its doorbell id must not go to another queue before its interrupts are through.
  if (timeline->hardware().has_faulted()) {
    timeline->discard();
    recover_if_failed();
  }
  copy_engine_.reset();
  timeline->close();
  writer.reset();
  device.reclaimer.collect();
}

void QueueState::replace_hardware() {
  // The new queue comes first, so that it cannot get the doorbell id that late interrupts carry.
  auto next = std::make_shared<Timeline>(
      setup, scratch,
      timeline ? timeline->history.launch_index(timeline->completion.submitted() + 1) : 0);
  auto next_writer = setup.protocol == Protocol::pm4
                         ? queue::make_pm4_writer(*next, setup.options.barrier)
                         : queue::make_aql_writer(*next);
  if (children_handle_) next->open_children(setup.options, *children_handle_);
  next_writer->hold_doorbell(batch_depth_ != 0);

  if (copy_engine_) copy_engine_->deliver_arrived();
  copy_engine_.reset();
  // The old writer's memory must outlive the old queue.
  const auto old_writer = std::exchange(writer, std::move(next_writer));
  repeater = writer.get();
  const auto old = std::exchange(timeline, std::move(next));
  wake_value_ = 0;
  last_wake_ = last_transfer = 0;
  has_timed_out_ = false;
  if (old) {
    flush_interrupts();
    old->close();
    setup.console->recover();
  }
  device.reclaimer.collect();
}

// A thousand trapping waves send a thousand interrupts, and the next queue to get their doorbell id
// would take the stragglers for a fault of its own. Linux handles interrupts in order, so they are
// through when one from the new queue is. Its packet also writes back what finished work left in
// L2.
void QueueState::flush_interrupts() {
  constexpr std::chrono::seconds longest(2);
  const std::uint64_t age = timeline->event.age;
  request_wake(queue::never);
  device.gpu.watcher.sleep(timeline->event, age, longest);
  if (is_woken()) timeline->completion.set_drained();
}

void QueueState::recover_if_failed() noexcept {
  if (device.gpu.is_inherited() || !timeline->has_failed() || device.gpu.loss()) return;
  try {
    replace_hardware();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next call tries again, and throws.
  }
}

void QueueState::attend() {
  device.gpu.require_own_process();
  const auto failure = timeline->find_failure();
  if (!failure) return;
  device.gpu.watcher.poll();
  if (!timeline->has_reported_to_this_thread() || device.gpu.loss()) timeline->report(failure);
  replace_hardware();
}

void QueueState::refresh_caches() {
  queue::Gate& gate = timeline->gate;
  if (gate.is_open->load(std::memory_order_relaxed)) return;

  // Others give their reason and then shut the gate, so it is opened before looking for reasons.
  *gate.is_open = true;
  try {
    if (const auto failure = timeline->find_failure()) timeline->report(failure);
    if (gate.caches_are_stale.exchange(false)) writer->invalidate_caches();
  } catch (const Error&) {
    gate.caches_are_stale = true;
    *gate.is_open = false;
    throw;
  }
}

std::uint64_t QueueState::provide_for(const queue::Dispatch& dispatch) {
  const queue::LoadedKernel& kernel = *dispatch.kernel;
  if (&kernel.device() != &device) {
    fail("kernel {} was loaded on another GPU than this queue's", kernel.info.name);
  }
  if (dispatch.scratch_wave_bytes() > scratch.sizes.wave_bytes) {
    // Running waves find their scratch by its geometry, so that can only change when there are
    // none.
    drain();
    queue::Scratch larger(device, dispatch.scratch_wave_bytes());
    timeline->set_scratch(larger);
    scratch = std::move(larger);
    writer->forget_launch();
  }
  return kernel.uses_log ? setup.console->open(device) : 0;
}

Repeater& QueueState::prepare_launch(const queue::LoadedKernel& kernel, const Launch& launch) {
  guarded([&] {
    refresh_caches();
    if (!writer->is_prepared_for(kernel, launch)) {
      const queue::Dispatch dispatch(kernel, launch, setup.options.stack_bytes);
      const std::uint64_t log_address = provide_for(dispatch);
      if (kernel.uses_log) refresh_caches();
      writer->prepare(launch, dispatch, scratch, log_address);
    }
    writer->ready(kernel);
  });
  return *writer;
}

void QueueState::wait(queue::Deadline deadline) {
  device.gpu.require_own_process();
  try {
    // Unlike other calls, a wait repeats a failure that a fence has already thrown.
    if (timeline->has_failed()) timeline->check();
    drain(deadline);
  } catch (const Timeout&) {
    has_timed_out_ = true;
    throw;
  } catch (const Error&) {
    recover_if_failed();
    throw;
  }
}

void QueueState::request_wake(queue::Deadline deadline) {
  queue::Completion& completion = timeline->completion;
  writer->make_room_for_signal(deadline);
  writer->signal(completion.wake_signal(), --wake_value_, Wake::by_interrupt);
  last_wake_ = completion.submitted();
}

bool QueueState::is_woken() const {
  return kfd::load_from_gpu(timeline->completion.wake_signal().value) == wake_value_;
}

void QueueState::await_gpu(queue::Deadline deadline) {
  if (timeline->completion.is_drained()) return;
  if (last_wake_ != timeline->completion.submitted()) request_wake(deadline);
  timeline->wait([&] { return is_woken(); }, Wake::by_interrupt, deadline);
  timeline->wait([&] { return timeline->children_are_done(); }, Wake::by_polling, deadline);
}

void QueueState::drain(queue::Deadline deadline) {
  await_gpu(deadline);
  // Work can finish in spite of a fault.
  timeline->check();
  timeline->completion.set_drained();
  has_timed_out_ = false;

  if (copy_engine_) copy_engine_->finish();
  setup.console->drain();
  timeline->forget_met_dependencies();
  device.reclaimer.collect();
}

void QueueState::cancel() {
  device.gpu.require_usable();
  if (timeline->completion.is_drained() && !timeline->has_failed()) return;
  timeline->discard();
  device.gpu.watcher.poll();
  device.gpu.require_usable();
  replace_hardware();
}

std::shared_ptr<FenceState> QueueState::fence(Wake wake) {
  auto fence = std::make_shared<FenceState>(timeline);
  writer->signal(fence->signal(), 0, wake);
  return fence;
}

std::shared_ptr<FenceState> QueueState::timestamp() {
  auto fence = std::make_shared<FenceState>(timeline);
  writer->run(pm4::copy_clock(kfd::address_of(&fence->signal().end_time)));
  writer->signal(fence->signal(), 0, Wake::by_interrupt);
  return fence;
}

void QueueState::after(const std::shared_ptr<FenceState>& fence) {
  if (fence->timeline->device != setup.device) {
    Fence(fence).wait();
  } else if (!fence->is_done()) {
    writer->hold_until_zero(fence->signal());
    timeline->add_dependency(fence);
  }
}

void QueueState::submit(std::span<const std::uint32_t> pm4) {
  if (pm4.empty()) return;
  writer->invalidate_caches();
  writer->run(pm4, {.kind = queue::Work::Kind::raw, .launches = 1});
}

std::uint64_t QueueState::open_children() {
  if (!children_handle_) {
    auto handle = device.allocate(queue::Children::handle_bytes, Memory::host);
    timeline->open_children(setup.options, *handle);
    children_handle_ = std::move(handle);
  }
  return children_handle_->address();
}

QueueStatus QueueState::inspect() {
  const queue::ComputeQueue& hardware = timeline->hardware();
  QueueStatus status{.protocol = setup.protocol,
                     .ring_address = hardware.memory().ring.address(),
                     .ring_bytes = hardware.memory().ring.size(),
                     .doorbell_id = hardware.doorbell_id()};
  timeline->inspect(status);
  writer->inspect(status);
  return status;
}

void QueueState::change_batch_depth(int change) {
  const bool was_held = batch_depth_ != 0;
  batch_depth_ += change;
  if (was_held != (batch_depth_ != 0) && !device.gpu.is_inherited()) {
    writer->hold_doorbell(!was_held);
  }
}

memory::CopyEngine* QueueState::copy_engine() {
  if (!copy_engine_claim_) copy_engine_claim_ = device.claim_copy_engine();
  if (copy_engine_claim_ && !copy_engine_) {
    try {
      copy_engine_ =
          std::make_unique<memory::CopyEngine>(device.gpu, [this] { timeline->check(); });
    } catch (const Error&) {
      // Other processes may have taken the machine's SDMA queues.
      copy_engine_claim_.reset();
    }
  }
  return copy_engine_.get();
}

}  // namespace barewave::detail
