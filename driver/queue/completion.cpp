#include "queue/completion.hpp"

#include <algorithm>
#include <memory>

#include "kfd/queue.hpp"

namespace barewave::queue {
namespace {

/// About what a launch takes of a PM4 ring.
constexpr std::size_t pm4_bytes_per_slot = 128;

}  // namespace

Completion::Completion(kfd::Gpu& gpu, Protocol protocol, std::size_t ring_bytes,
                       std::uint64_t start)
    : submitted_(start),
      protocol_(protocol),
      slots_(ring_bytes / (protocol == Protocol::aql ? sizeof(aql::Packet) : pm4_bytes_per_slot)),
      drained_(start) {
  const std::size_t signals = 2 + (protocol == Protocol::aql ? slots_ : 0);
  memory_ = kfd::Block::allocate(gpu, signals * sizeof(aql::Signal), kfd::Placement::system);
  *memory_.data<std::uint64_t>() = start;
  std::uninitialized_value_construct_n(&wake_signal(), signals - 1);
}

std::uint64_t Completion::finished() const {
  const std::uint64_t drained = drained_.load(std::memory_order_acquire);
  if (protocol_ == Protocol::pm4) {
    return std::max(drained, kfd::load_from_gpu(*memory_.data<std::uint64_t>()));
  }
  // A thread that stores an older result only makes the next scan longer.
  const std::uint64_t finished =
      scan_slots(std::max(drained, scanned_.load(std::memory_order_acquire)));
  scanned_.store(finished, std::memory_order_release);
  return finished;
}

std::int64_t Completion::slot_value(std::uint64_t number) const {
  return kfd::load_from_gpu(slot_signals()[(number - 1) & (slots_ - 1)].value);
}

bool Completion::has_finished_early(std::uint64_t number) const {
  if (protocol_ == Protocol::pm4) return false;
  const std::int64_t value = slot_value(number);
  return value != pending_value(number, Order::after_previous) &&
         value != pending_value(number, Order::any);
}

std::uint64_t Completion::scan_slots(std::uint64_t known) const {
  const std::uint64_t last = submitted();
  for (std::uint64_t step = last - known; step > 1; step /= 2) {
    const std::uint64_t probe = std::min(known + step, last);
    if (slot_value(probe) == pending_value(probe, Order::after_previous) - 1) known = probe;
    if (known == last) break;
  }
  while (known < last && has_finished_early(known + 1)) ++known;
  return known;
}

std::uint64_t Completion::retired() const {
  return has_children_ ? drained_.load(std::memory_order_acquire) : finished();
}

}  // namespace barewave::queue
