#include <barewave/fence.hpp>

#include "queue/timeline.hpp"

namespace barewave {
namespace {

void wait_until(const detail::FenceState& fence, queue::Deadline deadline) {
  fence.timeline->device->gpu.require_own_process();
  fence.timeline->wait([&] { return fence.is_done(); }, queue::Timeline::Wake::by_interrupt,
                       deadline);
}

}  // namespace

bool Fence::done() const {
  queue::Timeline& timeline = *state_->timeline;
  timeline.device->gpu.require_own_process();
  if (state_->is_done()) return true;

  timeline.device->gpu.watcher.poll();
  const auto failure = timeline.find_failure();
  if (state_->is_done()) return true;
  if (failure) timeline.report(failure);
  return false;
}

void Fence::wait() const { wait_until(*state_, queue::never); }

void Fence::wait(std::chrono::nanoseconds timeout) const {
  wait_until(*state_, queue::deadline_after(timeout));
}

std::chrono::nanoseconds Timestamp::time() const {
  wait();
  return state_->timeline->device->gpu.time_of(state_->signal().end_time);
}

}  // namespace barewave
