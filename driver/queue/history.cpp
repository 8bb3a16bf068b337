#include "queue/history.hpp"

#include <algorithm>

namespace barewave::queue {
namespace {

constexpr std::size_t most_listed = 4096;
/// Bookkeeping runs merge, so the last finished launch is never further back than this.
constexpr std::uint64_t finished_runs_searched = 8;

std::array<std::uint32_t, 3> as_array(Extent size) { return {size.x, size.y, size.z}; }

/// Goes through work in order, and sorts its launches into finished and unfinished.
class Lister {
 public:
  Lister(const Catalog& catalog, fault::Snapshot& snapshot)
      : catalog_(catalog), snapshot_(snapshot) {}

  bool is_full() const { return snapshot_.unfinished.size() >= most_listed; }

  void finished(const Work& work, std::uint64_t index) {
    if (work.kind != Work::Kind::plan) {
      snapshot_.last_finished = describe(work, index);
    } else if (const auto plan = catalog_.find_plan(work.id).outline) {
      snapshot_.last_finished = describe(plan->steps.back(), index + work.launches - 1);
    }
  }

  void unfinished(const Work& work, std::uint64_t index, std::optional<std::uint32_t> ring_slot) {
    if (work.order == Order::after_previous) is_blocked_ |= !snapshot_.unfinished.empty();
    if (work.kind == Work::Kind::plan) {
      unfinished_plan(catalog_.find_plan(work.id), index);
    } else {
      snapshot_.unfinished.push_back({describe(work, index), !is_blocked_, ring_slot});
    }
  }

 private:
  void unfinished_plan(const Catalog::PlanPosition& plan, std::uint64_t index) {
    if (!plan.outline) return;
    const bool knows_phase = plan.phase && !is_blocked_;
    for (const PlanOutline::Step& step : plan.outline->steps) {
      if (is_full()) return;
      if (knows_phase && step.phase < *plan.phase) {
        snapshot_.last_finished = describe(step, index++);
      } else {
        const bool is_waiting = is_blocked_ || (knows_phase && step.phase > *plan.phase);
        snapshot_.unfinished.push_back({describe(step, index++), !is_waiting});
      }
    }
  }

  LaunchInfo describe(const Work& work, std::uint64_t index) const {
    return {index, work.kind == Work::Kind::raw ? "" : catalog_.kernel_name(work.id),
            as_array(work.items), as_array(work.group)};
  }

  LaunchInfo describe(const PlanOutline::Step& step, std::uint64_t index) const {
    return {index, catalog_.kernel_name(step.kernel), as_array(step.items), as_array(step.group)};
  }

  const Catalog& catalog_;
  fault::Snapshot& snapshot_;
  bool is_blocked_ = false;
};

}  // namespace

History::History(std::size_t in_flight, std::uint64_t first_launch)
    : runs_(2 * in_flight), mask_(runs_.size() - 1) {
  runs_.front().first_launch = first_launch;
}

void History::note(std::uint64_t number, const Work& work) {
  const std::uint64_t newest = newest_.load(std::memory_order_relaxed);
  Run& last = runs_[newest & mask_];
  if (work.kind != Work::Kind::kernel && work.kind == last.work.kind && work.id == last.work.id) {
    return;
  }
  if (last.first_number == number) {
    // That launch was refused after it had been noted.
    last.work = work;
    return;
  }
  runs_[(newest + 1) & mask_] = {number, last.launch_index(number), work};
  newest_.store(newest + 1, std::memory_order_release);
}

std::uint64_t History::launch_index(std::uint64_t number) const {
  return run(newest_.load(std::memory_order_relaxed)).launch_index(number);
}

void History::describe(const Position& position, const Catalog& catalog,
                       fault::Snapshot& snapshot) const {
  const std::uint64_t newest = newest_.load(std::memory_order_acquire);
  std::uint64_t oldest = newest;
  while (run(oldest).first_number > position.finished) --oldest;
  oldest -= std::min(oldest, finished_runs_searched);

  Lister lister(catalog, snapshot);
  for (std::uint64_t index = oldest; index <= newest; ++index) {
    const Run& current = run(index);
    if (current.first_number > position.submitted) break;
    if (current.work.launches == 0) continue;
    const std::uint64_t last = index == newest
                                   ? position.submitted
                                   : std::min(position.submitted, run(index + 1).first_number - 1);

    if (current.first_number <= position.finished) {
      lister.finished(current.work, current.launch_index(std::min(last, position.finished)));
    }
    for (std::uint64_t number = std::max(current.first_number, position.finished + 1);
         number <= last && !lister.is_full(); ++number) {
      if (current.work.kind == Work::Kind::kernel && position.has_finished_early(number)) continue;
      lister.unfinished(current.work, current.launch_index(number), position.ring_slot(number));
    }
  }
}

}  // namespace barewave::queue
