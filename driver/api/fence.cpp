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
  constexpr std::uint64_t per_second = std::nano::den;
  const std::uint64_t ticks = state_->signal().end_time;
  const std::uint64_t hz = state_->timeline->device->gpu.info.timestamp_hz;
  return std::chrono::nanoseconds(ticks / hz * per_second + ticks % hz * per_second / hz);
}

}  // namespace barewave
