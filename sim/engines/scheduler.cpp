#include "engines/scheduler.hpp"

namespace sim {
namespace {

using namespace std::chrono_literals;

// A doorbell is a plain store, so it has to be polled. After a short spin the pauses grow with the
// time that the GPU has been idle, which bounds the delay to a fraction of that time.
constexpr auto spin_time = 200us;
constexpr auto longest_sleep = 20ms;
constexpr int idle_time_per_sleep = 8;

constexpr u32 rounds_per_cleanup = 8;

}  // namespace

Gpu::Scheduler::Pause::Pause(Scheduler& scheduler) : scheduler_(scheduler) {
  ++scheduler_.pauses_wanted_;
  scheduler_.mutex_.lock();
}

Gpu::Scheduler::Pause::~Pause() {
  const bool has_interrupts = !scheduler_.hardware.interrupts.empty();
  --scheduler_.pauses_wanted_;
  scheduler_.pause_over_.notify_one();
  scheduler_.mutex_.unlock();
  if (has_interrupts) scheduler_.poke();
}

Gpu::Scheduler::Scheduler(const Profile& profile, const GpuOptions& options,
                          std::function<void(const Interrupt&)> on_interrupt)
    : hardware(profile, options), on_interrupt_(std::move(on_interrupt)) {}

Gpu::Scheduler::~Scheduler() {
  {
    const Pause pause(*this);
    stopping_ = true;
  }
  poke();
  if (thread_.joinable()) thread_.join();
}

void Gpu::Scheduler::start() {
  if (!thread_.joinable()) thread_ = start_thread("sim-gpu", [this] { run(); });
  poke();
}

void Gpu::Scheduler::poke() {
  {
    const std::lock_guard lock(sleep_mutex_);
    poked_ = true;
  }
  wake_.notify_one();
}

void Gpu::Scheduler::run() {
  std::unique_lock lock(mutex_);
  std::optional<Clock::time_point> idle_since;
  for (u32 round = 0; !stopping_; ++round) {
    if (hardware.options.strict && queues.size() > 1) look_at_doorbells();
    const bool progress = step_queues(lock);
    if (hardware.options.strict && round % rounds_per_cleanup == 0) forget_ordered();
    if (progress) {
      idle_since.reset();
      continue;
    }

    const Clock::time_point now = Clock::now();
    if (!idle_since) idle_since = now;
    const Clock::duration idle = now - *idle_since;
    const bool has_doorbells =
        std::ranges::any_of(queues, [&](const auto& entry) { return runs(*entry.second); });
    lock.unlock();
    if (!has_doorbells) {
      sleep(std::nullopt);
      idle_since.reset();
    } else if (idle < spin_time) {
      std::this_thread::yield();
    } else if (sleep(std::min<Clock::duration>(idle / idle_time_per_sleep, longest_sleep))) {
      idle_since.reset();
    }
    lock.lock();
  }
}

// Work that is seen before other work retires cannot have been ordered after it by the host.
void Gpu::Scheduler::look_at_doorbells() {
  try {
    for (const auto& [id, queue] : queues) {
      if (runs(*queue)) queue->available();
    }
  } catch (const VmFault& fault) {
    stop_for(fault);
  }
}

// The lock is let go between steps, so the next queue is found by its id each time.
bool Gpu::Scheduler::step_queues(std::unique_lock<std::mutex>& lock) {
  bool progress = false;
  for (auto next = queues.begin();;) {
    const bool at_end = next == queues.end();
    const QueueId id = at_end ? 0 : next->first;
    try {
      if (!at_end && runs(*next->second) && next->second->step()) progress = true;
    } catch (const VmFault& fault) {
      stop_for(fault);
    }
    const bool lets_go =
        !hardware.interrupts.empty() || pauses_wanted_.load(std::memory_order_relaxed) != 0;
    if (lets_go) {
      deliver_interrupts(lock);
      pause_over_.wait(lock, [&] { return pauses_wanted_ == 0; });
      progress = progress || !hardware.interrupts.empty();
    }
    if (at_end) return progress;
    next = lets_go ? queues.upper_bound(id) : std::next(next);
  }
}

void Gpu::Scheduler::deliver_interrupts(std::unique_lock<std::mutex>& lock) {
  if (hardware.interrupts.empty()) return;
  delivering_.swap(hardware.interrupts);
  lock.unlock();
  for (const Interrupt& interrupt : delivering_) on_interrupt_(interrupt);
  delivering_.clear();
  lock.lock();
}

bool Gpu::Scheduler::sleep(std::optional<Clock::duration> duration) {
  std::unique_lock lock(sleep_mutex_);
  const auto poked = [&] { return poked_; };
  if (duration) {
    wake_.wait_for(lock, *duration, poked);
  } else {
    wake_.wait(lock, poked);
  }
  return std::exchange(poked_, false);
}

void Gpu::Scheduler::stop_for(const VmFault& fault) {
  if (std::exchange(dead, true)) return;
  // The wave's own report, from its trap handler, may come before the fault's or after it.
  const bool fault_first = !hardware.sometimes(2);
  const Interrupt interrupt{.source = Interrupt::Source::vm_fault, .fault = fault};
  if (fault_first) hardware.interrupts.push_back(interrupt);
  preempt_all();
  if (!fault_first) hardware.interrupts.push_back(interrupt);
}

bool Gpu::Scheduler::preempt(Queue& queue) {
  try {
    return queue.preempt();
  } catch (const VmFault& fault) {
    stop_for(fault);
    return true;
  }
}

bool Gpu::Scheduler::preempt_all() {
  bool preempted = true;
  for (const auto& [id, queue] : queues) preempted = preempt(*queue) && preempted;
  return preempted;
}

void Gpu::Scheduler::forget_ordered() {
  Tick known = hardware.ordering.now();
  for (const auto& [id, queue] : queues) known = std::min(known, queue->oldest_known());
  hardware.ordering.forget_until(known);
}

}  // namespace sim
