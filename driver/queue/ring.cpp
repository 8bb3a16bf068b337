#include "queue/ring.hpp"

#include <bit>
#include <cstring>
#include <mutex>

#include "loader/limits.hpp"
#include "waiting.hpp"

namespace barewave::queue {

std::size_t Ring::kernarg_bytes_for(std::size_t ring_bytes) {
  constexpr std::size_t smallest_segment = std::size_t{2} * loader::max_kernarg_bytes;
  return std::max(4 * ring_bytes, BumpRing::segments * smallest_segment);
}

// Each piece of work takes a kernarg slot and has at most one checkpoint, so the kernarg ring
// bounds how much of the history can be unfinished.
Ring::Ring(RingSetup setup, std::uint64_t doorbell_lag)
    : setup_(std::move(setup)),
      usual_sync_{Sync{.wait = true, .acquire = setup_.host_writes}, Sync{}},
      is_doorbell_indirect_(setup_.flush_kernargs != nullptr),
      doorbell_lag_(doorbell_lag),
      kernargs_(setup_.kernargs),
      launch_index_offset_(setup_.first_launch),
      history_mask_(std::bit_ceil(2 * setup_.kernargs.size() / dispatch::slot_unit_bytes) - 1),
      history_(history_mask_ + 1) {
  next_sync_ = usual_sync_;
}

void Ring::lock() {
  if (!try_lock()) poll_until([&] { return try_lock(); });
}

void Ring::ring_doorbell() {
  if (is_closed_ || kfd::load_from_gpu(*setup_.doorbell.write_pointer) == position_) return;
  // The last byte of the ring is padding in any slot.
  if (setup_.flush_kernargs) setup_.flush_kernargs(&setup_.kernargs.back());
  setup_.doorbell.ring(position_, position_ - doorbell_lag_);
}

void Ring::commit_slowly_and_unlock() {
  if (!is_held_) ring_doorbell();
  unlock();
}

void Ring::publish() {
  const std::scoped_lock lock(*this);
  ring_doorbell();
}

void Ring::hold_doorbell(bool held) {
  const Writing writing(*this);
  is_held_ = held;
  is_doorbell_indirect_ = is_held_ || is_closed_ || setup_.flush_kernargs != nullptr;
}

void Ring::close() {
  const std::scoped_lock lock(*this);
  is_closed_ = is_doorbell_indirect_ = true;
}

bool Ring::make_room(Room room) {
  assert(room.kernarg_bytes <= kernargs_.segment_bytes());
  if (room_ >= room.launches && kernargs_.has_room(room.kernarg_bytes)) return true;

  const Writing writing(*this);
  if (!kernargs_.has_room(room.kernarg_bytes) &&
      kernargs_.advance(cover(Wake::by_polling), passed())) {
    // The caches may hold the arguments that these slots had a lap ago.
    owe({.acquire = setup_.kernarg_writes});
  }
  room_ = count_room(room.launches);
  if (room_ >= room.launches && kernargs_.has_room(room.kernarg_bytes)) return true;
  ring_doorbell();
  return false;
}

void Ring::take_room(std::size_t launches) {
  assert(is_locked_ && room_ >= launches);
  room_ -= launches;
  kernargs_.take(dispatch::slot_unit_bytes);
}

void Ring::owe(Sync sync) {
  for (Sync& next : next_sync_) {
    next = {.wait = next.wait || sync.wait, .acquire = std::max(next.acquire, sync.acquire)};
  }
}

void Ring::record(const Work& work) {
  history_[++number_ & history_mask_] = work;
  launch_index_offset_ += std::uint64_t{work.launches} - 1;
}

void Ring::relabel_last(Work::Kind kind) {
  Work& last = history_[number_ & history_mask_];
  assert(last.kind == Work::Kind::kernel);
  last.kind = kind;
  last.launches = 0;
  --launch_index_offset_;
}

Checkpoint Ring::cover(Wake wake) {
  if (!is_covered()) {
    write_checkpoint(++checkpoints_, wake);
    record({.kind = Work::Kind::checkpoint});
    last_checkpoint_ = number_;
  } else if (wake == Wake::by_interrupt && passed() < checkpoints_) {
    interrupt_at_last_checkpoint();
  }
  return checkpoints_;
}

Checkpoint Ring::checkpoint(Wake wake) {
  const std::scoped_lock lock(*this);
  const Checkpoint covering = cover(wake);
  ring_doorbell();
  return covering;
}

void Ring::request_checkpoint() {
  const Writing writing(*this);
  cover(Wake::by_polling);
}

memory::Consumer::Position Ring::position() {
  const std::scoped_lock lock(*this);
  return {.works = number_ - checkpoints_, .covering = checkpoints_ + (is_covered() ? 0 : 1)};
}

void Ring::scan_arguments(const std::function<void(std::uint64_t)>& visit) {
  const std::scoped_lock lock(*this);
  // A packed struct may hold a pointer at any dword.
  const std::span<const std::byte> bytes = kernargs_.memory();
  for (std::size_t at = 0; at + sizeof(std::uint64_t) <= bytes.size(); at += 4) {
    std::uint64_t word = 0;
    std::memcpy(&word, &bytes[at], sizeof word);
    if (word != 0) visit(word);
  }
}

Standing Ring::locate(const Observed& observed) const {
  const auto has_reached = [](std::uint32_t counter, std::uint32_t wait) {
    return static_cast<std::int32_t>(counter - wait) >= 0;
  };
  const Checkpoint last_passed = passed();
  Checkpoint checkpoint = checkpoints_;
  std::uint32_t wait = waits_;
  std::uint64_t may_have_started = number_;

  std::uint64_t finished = number_;
  for (; finished >= oldest(); --finished) {
    const Work& entry = work(finished);
    if (entry.kind == Work::Kind::checkpoint && checkpoint-- <= last_passed) break;
    if (!entry.waits) continue;
    if (has_reached(observed.finished, wait)) break;
    if (has_reached(observed.started, wait) || finished <= observed.consumed) {
      --finished;
      break;
    }
    if (!has_reached(observed.may_have_started, wait--)) may_have_started = finished - 1;
  }
  return {finished, may_have_started, finished >= last_unpausable_};
}

}  // namespace barewave::queue
