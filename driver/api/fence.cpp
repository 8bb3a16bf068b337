#include <barewave/fence.hpp>

#include "queue/fence_state.hpp"

namespace barewave {

bool Fence::done() const {
  queue::Timeline& timeline = *state_->timeline;
  timeline.device->require_own_process();
  if (!state_->is_done()) {
    timeline.device->watcher.poll();
    const bool has_failed = timeline.find_failure();
    // The failure may lie in work that came after the fence.
    if (has_failed && !state_->is_done()) timeline.throw_failure();
  }
  // A loop that polls is a wait too.
  const bool is_done = state_->is_done();
  timeline.drain_log();
  return is_done;
}

void Fence::wait() const { wait(state_->timeline->timeout); }

void Fence::wait(TimeLimit timeout) const { state_->wait(deadline_after(timeout)); }

std::chrono::nanoseconds Timestamp::time() const {
  wait();
  return state_->timeline->device->time_of(state_->signal().end_time);
}

}  // namespace barewave
