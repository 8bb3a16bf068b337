#include "queue/writer.hpp"

#include <algorithm>

#include "fail.hpp"
#include "packets/pm4.hpp"

namespace barewave::queue {

Writer::Writer(Timeline& timeline)
    : timeline_(timeline),
      completion_(timeline.completion),
      memory_(timeline.hardware().memory()),
      doorbell_(timeline.hardware().doorbell()),
      slot_mask_(completion_.slots() - 1),
      small_slots_(
          timeline.device->allocate(completion_.slots() * small_slot_bytes, Memory::host)) {
  submitted = completion_.submitted();
  is_open = &*timeline.gate.is_open;
}

void Writer::choose_slots(const LoadedKernel& kernel) {
  const std::size_t bytes = std::max<std::size_t>(kernel.info.argument_bytes,
                                                  kernel.explicit_bytes + repeated_hidden_bytes);
  if (bytes + slot_extra_bytes <= small_slot_bytes) {
    slots_ = small_slots_->data();
    slot_bytes_ = small_slot_bytes;
    return;
  }
  if (!large_slots_) {
    large_slots_ = timeline_.device->allocate(completion_.slots() * large_slot_bytes, Memory::host);
  }
  slots_ = large_slots_->data();
  slot_bytes_ = large_slot_bytes;
}

bool Writer::slots_cross_4_gib() const {
  const std::uint64_t first = kfd::address_of(slots_);
  return arch::high_dword(first) != arch::high_dword(first + (slot_mask_ + 1) * slot_bytes_);
}

void Writer::prepare(const Launch& launch, const Dispatch& dispatch, const Scratch& scratch,
                     std::uint64_t log_address) {
  const LoadedKernel& kernel = *dispatch.kernel;
  forget_launch();
  choose_slots(kernel);
  make_room(units_for_bookkeeping);

  dispatch_ = dispatch;
  hidden_offset_ = kernel.explicit_bytes;
  if (kernel.hidden_bytes != 0) dispatch.write_hidden_arguments(hidden_.data(), log_address);
  arguments = slot_for(submitted);
  needs_extras_ = prepare_packets(scratch) || kernel.hidden_bytes > repeated_hidden_bytes;
  is_in_history_ = false;
  key = detail::LaunchKey(launch);
  prepared_kernel_ = kernel.id;
}

void Writer::ready(const LoadedKernel& kernel) {
  make_room(needs_extras_ ? units_for_bookkeeping : 1);
  dispatch_->kernel = &kernel;
  if (!std::exchange(is_in_history_, true)) {
    timeline_.history.note(submitted + 1, {.kind = Work::Kind::kernel,
                                           .order = dispatch_->order,
                                           .launches = 1,
                                           .id = kernel.id,
                                           .items = dispatch_->items,
                                           .group = dispatch_->group});
  }
  arguments = slot_for(submitted);
  send = choose_send();
  if (needs_extras_) {
    std::memcpy(arguments + hidden_offset_, hidden_.data(), kernel.hidden_bytes);
    write_extras(arguments + slot_bytes_ - slot_extra_bytes);
  } else {
    kernel_id = kernel.id;
  }
}

std::uint64_t Writer::begin_work(const Work& work, std::uint64_t units) {
  make_room(units);
  // Bookkeeping leaves the registers alone, so a launch after a wait is still prepared.
  if (work.kind != Work::Kind::bookkeeping) prepared_kernel_ = no_id;
  kernel_id = no_id;
  is_in_history_ = false;
  timeline_.history.note(submitted + 1, work);
  // Counting the work as submitted uses up the last unit.
  limit -= units - 1;
  return submitted + 1;
}

void Writer::wait_for_room(std::uint64_t units, Deadline deadline) {
  // Two slots stay spare, as raw packets count as finished a step early.
  const std::uint64_t usable_slots = completion_.slots() - 2;
  const auto has_room = [&](std::uint64_t wanted) {
    const std::uint64_t free_slots = completion_.finished() + usable_slots - submitted;
    const std::uint64_t room = std::min(free_slots, ring_room(units));
    limit = submitted + room;
    return room >= units && free_slots >= wanted;
  };
  if (has_room(units)) return;

  // Waiting for more than is needed lets the next launches run at full speed.
  const std::uint64_t plenty = std::max(units, usable_slots / 8);
  publish();
  timeline_.wait([&] { return has_room(plenty); }, Timeline::Wake::by_polling, deadline);
}

std::uint64_t Writer::stage(std::span<const std::uint32_t> pm4,
                            std::span<const std::uint32_t> ending,
                            std::shared_ptr<detail::Allocation>& overflow) {
  const std::size_t dwords = pm4.size() + ending.size();
  if (dwords > pm4::max_indirect_dwords) {
    fail("a raw stream can have {} dwords, not {}", pm4::max_indirect_dwords - ending.size(),
         pm4.size());
  }
  std::byte* memory = small_slots_->data() + (submitted & slot_mask_) * small_slot_bytes;
  if (dwords * sizeof(std::uint32_t) > small_slot_bytes) {
    overflow = timeline_.device->allocate(dwords * sizeof(std::uint32_t), Memory::host);
    memory = overflow->data();
  }
  std::ranges::copy(ending, std::ranges::copy(pm4, reinterpret_cast<std::uint32_t*>(memory)).out);
  return kfd::address_of(memory);
}

void Writer::invalidate_caches() { run(pm4::acquire_mem(pm4::Caches::all)); }

void Writer::hold_doorbell(bool held) {
  publish();
  doorbell_ =
      held ? kfd::Doorbell{&held_stores_[0], &held_stores_[1]} : timeline_.hardware().doorbell();
}

void Writer::publish() {
  auto& [position, bell_value] = held_stores_;
  if (position != 0) timeline_.hardware().doorbell().ring(std::exchange(position, 0), bell_value);
}

}  // namespace barewave::queue
