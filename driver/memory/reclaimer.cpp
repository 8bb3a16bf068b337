#include "memory/reclaimer.hpp"

#include <algorithm>

#include "device/backoff.hpp"

namespace barewave::memory {

Reclaimer::QueueId Reclaimer::watch(const Progress& queue) {
  const std::scoped_lock lock(mutex_);
  queues_[next_id_] = &queue;
  return next_id_++;
}

void Reclaimer::forget(QueueId id) {
  const std::scoped_lock lock(mutex_);
  queues_.erase(id);
}

bool Reclaimer::has_passed(const Mark& mark) const {
  const auto queue = queues_.find(mark.queue);
  return queue == queues_.end() || queue->second->retired() >= mark.work;
}

void Reclaimer::retire(std::unique_ptr<Resource> resource) {
  const std::scoped_lock lock(mutex_);
  std::vector<Mark> marks;
  for (const auto& [id, queue] : queues_) {
    const Mark mark{id, queue->submitted()};
    if (!has_passed(mark)) marks.push_back(mark);
  }
  // With no marks, the resource goes when this returns, after the lock.
  if (!marks.empty()) waiting_.push_back({std::move(marks), std::move(resource)});
}

bool Reclaimer::collect() {
  std::vector<std::unique_ptr<Resource>> passed;
  const std::scoped_lock lock(mutex_);
  // Marks only rise along the list, so the first that is not passed ends the search.
  while (!waiting_.empty() && std::ranges::all_of(waiting_.front().marks,
                                                  [&](const Mark& at) { return has_passed(at); })) {
    passed.push_back(std::move(waiting_.front().resource));
    waiting_.pop_front();
  }
  return !passed.empty();
}

bool Reclaimer::await_release() {
  // The work may be waiting for the very thread that wants the memory.
  constexpr std::chrono::seconds longest(2);
  const auto is_any_waiting = [&] {
    const std::scoped_lock lock(mutex_);
    return !waiting_.empty();
  };
  const auto start = device::Clock::now();
  while (!collect()) {
    const auto waited = device::Clock::now() - start;
    if (waited > longest || !is_any_waiting()) return false;
    device::back_off(waited);
  }
  return true;
}

}  // namespace barewave::memory
