// Copies and fills, in order with a queue's launches. Call these from inside `QueueState::guarded`.
#pragma once

#include <cstddef>
#include <span>

#include <barewave/queue.hpp>

#include "queue/queue_state.hpp"

namespace barewave::queue {

void copy(detail::QueueState& queue, detail::CopySide to, detail::CopySide from, Deadline deadline);
void fill(detail::QueueState& queue, const detail::Region& region,
          std::span<const std::byte> pattern, Deadline deadline);

}  // namespace barewave::queue
