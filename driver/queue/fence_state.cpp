#include "queue/fence_state.hpp"

namespace barewave::detail {

using queue::Timeline;

bool FenceState::is_done() {
  if (!timeline->has_passed(checkpoint)) return false;
  if (!was_seen_done) {
    // The host may now rewrite what the finished work has read.
    timeline->device->announce();
    was_seen_done = true;
  }
  return true;
}

void FenceState::wait(Deadline deadline) {
  if (!await(deadline)) timeline->throw_failure();
}

bool FenceState::await(Deadline deadline) {
  timeline->device->require_own_process();
  const auto result =
      timeline->await([&] { return is_done(); }, queue::Wake::by_interrupt, deadline);
  if (result == Timeline::Outcome::timed_out) timeline->throw_timeout();
  return result == Timeline::Outcome::done;
}

}  // namespace barewave::detail
