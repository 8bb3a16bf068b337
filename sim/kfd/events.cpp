#include "events.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstring>

#include "machine/options.hpp"
#include "user_memory.hpp"

namespace sim::kfd {
namespace {

constexpr std::uint32_t slot_count = KFD_SIGNAL_EVENT_LIMIT;
constexpr std::uint64_t page_of_slots = slot_count * sizeof(std::uint64_t);
constexpr std::uint64_t unsignaled = ~std::uint64_t{0};
constexpr std::uint32_t first_signal_id = 1;
constexpr std::uint32_t first_other_id = 0x40000000;
constexpr std::uint32_t wait_for_ever = 0xFFFFFFFF;

}  // namespace

void Events::use_page(std::shared_ptr<Pages> page) {
  const std::lock_guard lock(mutex_);
  require(!page_ && page && page->bytes() >= page_of_slots, EINVAL);
  adopt(std::move(page), slot_count);
}

void* Events::map_page(const MapRequest& request) {
  const std::lock_guard lock(mutex_);
  require(page_ && request.bytes <= page_of_slots, EINVAL);
  usable_slots_ = static_cast<std::uint32_t>(whole_pages(request.bytes) / sizeof(std::uint64_t));
  return page_->map(request);
}

void Events::create(kfd_ioctl_create_event_args& arguments) {
  const std::lock_guard lock(mutex_);
  const std::uint32_t type = arguments.event_type;
  const bool has_slot = type == KFD_IOC_EVENT_SIGNAL || type == KFD_IOC_EVENT_DEBUG_EVENT;
  const std::uint32_t id = free_id(has_slot ? first_signal_id : first_other_id);
  arguments.event_page_offset = 0;
  if (has_slot) {
    constexpr std::uint32_t slots_until_mapped = 256;
    if (!page_) adopt(std::make_shared<Pages>(page_of_slots), slots_until_mapped);
    require(id < usable_slots_, ENOSPC);
    exchange_slot(id);
    arguments.event_page_offset = abi::map_offset(abi::MapKind::events, 0);
    arguments.event_slot_index = id;
  }
  events_[id] = std::make_shared<Event>(Event{type, arguments.auto_reset != 0});
  arguments.event_id = id;
  arguments.event_trigger_data = id;
}

void Events::destroy(std::uint32_t id) {
  const std::lock_guard lock(mutex_);
  const auto event = find(id);
  event->destroyed = true;
  for (const Waiter* waiter : event->waiters) waiter->wake->notify_one();
  events_.erase(id);
}

void Events::set(std::uint32_t id) {
  const std::lock_guard lock(mutex_);
  signal(find_signal(id));
}

void Events::reset(std::uint32_t id) {
  const std::lock_guard lock(mutex_);
  find_signal(id).signaled = false;
}

void Events::wait(kfd_ioctl_wait_events_args& arguments) {
  arguments.wait_result = KFD_IOC_WAIT_RESULT_FAIL;
  const auto requests = read_user_array<kfd_event_data>(arguments.events_ptr, arguments.num_events);
  std::condition_variable wake;
  std::vector<Waiter> waiters;
  waiters.reserve(requests.size());

  std::unique_lock lock(mutex_);
  for (const auto& request : requests) waiters.push_back({find(request.event_id), &wake});
  for (std::size_t i = 0; i < waiters.size(); ++i) enlist(waiters[i], requests[i]);

  const auto lost = [&] {
    return std::ranges::any_of(waiters, [](const Waiter& w) { return w.event->destroyed; });
  };
  const auto over = [&] {
    return lost() || std::ranges::all_of(waiters, &Waiter::activated) ||
           (arguments.wait_for_all == 0 && std::ranges::any_of(waiters, &Waiter::activated));
  };
  if (arguments.timeout == wait_for_ever) {
    wake.wait(lock, over);
  } else if (arguments.timeout != 0) {
    wake.wait_for(lock, std::chrono::milliseconds(arguments.timeout), over);
  }
  for (Waiter& waiter : waiters) std::erase(waiter.event->waiters, &waiter);

  require(!lost(), EIO);
  const bool complete = over();
  for (std::size_t i = 0; complete && i < waiters.size(); ++i) {
    report(waiters[i], arguments.events_ptr + i * sizeof(kfd_event_data));
  }
  arguments.wait_result = complete ? KFD_IOC_WAIT_RESULT_COMPLETE : KFD_IOC_WAIT_RESULT_TIMEOUT;
}

void Events::interrupt(std::uint32_t id) {
  const std::lock_guard lock(mutex_);
  const auto named = events_.find(id);
  if (id < slot_count && named != events_.end() && exchange_slot(id) != unsignaled) {
    signal(*named->second);
    return;
  }
  for (const auto& [other, event] : events_) {
    if (other < slot_count && exchange_slot(other) != unsignaled) signal(*event);
  }
}

void Events::memory_fault(const kfd_hsa_memory_exception_data& data) {
  const std::lock_guard lock(mutex_);
  for (const auto& [id, event] : events_) {
    if (event->type != KFD_IOC_EVENT_MEMORY) continue;
    event->data.memory_exception_data = data;
    signal(*event);
  }
}

void Events::gpu_reset(std::uint32_t gpu_id) {
  const std::lock_guard lock(mutex_);
  for (const auto& [id, event] : events_) {
    if (event->type != KFD_IOC_EVENT_HW_EXCEPTION) continue;
    event->data.hw_exception_data = {.reset_type = KFD_HW_EXCEPTION_WHOLE_GPU_RESET,
                                     .reset_cause = KFD_HW_EXCEPTION_GPU_HANG,
                                     .memory_lost = 1,
                                     .gpu_id = gpu_id};
    signal(*event);
  }
}

std::size_t Events::count() {
  const std::lock_guard lock(mutex_);
  return events_.size();
}

void Events::signal(Event& event) {
  // An auto-reset event that has a waiter is not remembered for a thread that comes later.
  event.signaled = !event.auto_reset || event.waiters.empty();
  ++event.age;
  for (Waiter* waiter : event.waiters) {
    waiter->activated = true;
    waiter->wake->notify_one();
  }
}

void Events::enlist(Waiter& waiter, const kfd_event_data& request) {
  Event& event = *waiter.event;
  std::uint64_t last_age = 0;
  std::memcpy(&last_age, &request, sizeof last_age);
  waiter.wants_age = event.type == KFD_IOC_EVENT_SIGNAL && last_age != 0 &&
                     options().kfd_minor >= abi::since_event_ages;
  waiter.activated = event.signaled || (waiter.wants_age && event.age != last_age);
  event.signaled = event.signaled && !event.auto_reset;
  if (!waiter.activated) event.waiters.push_back(&waiter);
}

void Events::report(const Waiter& waiter, std::uint64_t address) {
  if (!waiter.activated) return;
  const Event& event = *waiter.event;
  if (event.type == KFD_IOC_EVENT_MEMORY) write_user(address, event.data.memory_exception_data);
  if (event.type == KFD_IOC_EVENT_HW_EXCEPTION) write_user(address, event.data.hw_exception_data);
  if (waiter.wants_age) write_user(address, event.age);
}

std::shared_ptr<Events::Event> Events::find(std::uint32_t id) {
  const auto found = events_.find(id);
  require(found != events_.end(), EINVAL);
  return found->second;
}

Events::Event& Events::find_signal(std::uint32_t id) {
  Event& event = *find(id);
  require(event.type == KFD_IOC_EVENT_SIGNAL, EINVAL);
  return event;
}

std::uint32_t Events::free_id(std::uint32_t first) const {
  std::uint32_t id = first;
  for (auto used = events_.lower_bound(id); used != events_.end() && used->first == id; ++used)
    ++id;
  return id;
}

void Events::adopt(std::shared_ptr<Pages> page, std::uint32_t usable_slots) {
  page_ = std::move(page);
  usable_slots_ = usable_slots;
  std::memset(page_->data(), 0xFF, page_of_slots);
}

/// Clears a slot and gives what it held.
std::uint64_t Events::exchange_slot(std::uint32_t id) {
  return std::atomic_ref(reinterpret_cast<std::uint64_t*>(page_->data())[id]).exchange(unsignaled);
}

}  // namespace sim::kfd
