// What a queue's recent work was, for reports. Work is numbered from 1, and a record stands for a
// whole run of like work, so repeating a launch writes nothing here.
//
// The queue's thread writes. Another may read while the queue is paused: then too little can be
// submitted to overwrite what it reads.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include <barewave/launch.hpp>

#include "fault/snapshot.hpp"
#include "queue/catalog.hpp"

namespace barewave::queue {

struct Work {
  enum class Kind : std::uint8_t { bookkeeping, kernel, plan, raw };

  Kind kind = Kind::bookkeeping;
  Order order = Order::after_previous;
  std::uint32_t launches = 0;
  Id id = no_id;  ///< The kernel or plan.
  Extent items = {};
  Extent group = {};
};

class History {
 public:
  /// At most `in_flight` pieces of work, a power of two, are unfinished at once.
  History(std::size_t in_flight, std::uint64_t first_launch);

  /// From `number` on, the work is like this.
  void note(std::uint64_t number, const Work& work);

  /// The index that a launch submitted as `number` would have.
  std::uint64_t launch_index(std::uint64_t number) const;

  struct Position {
    std::uint64_t finished;  ///< Everything up to here has finished.
    std::uint64_t submitted;
    std::function<bool(std::uint64_t)> has_finished_early;
    std::function<std::optional<std::uint32_t>(std::uint64_t)> ring_slot;
  };

  /// Fills in `last_finished` and `unfinished`.
  void describe(const Position& position, const Catalog& catalog, fault::Snapshot& snapshot) const;

 private:
  struct Run {
    std::uint64_t first_number = 0;
    std::uint64_t first_launch = 0;
    Work work;

    std::uint64_t launch_index(std::uint64_t number) const {
      return first_launch + (number - first_number) * work.launches;
    }
  };

  const Run& run(std::uint64_t index) const { return runs_[index & mask_]; }

  std::vector<Run> runs_;
  std::uint64_t mask_;
  std::atomic<std::uint64_t> newest_{0};
};

}  // namespace barewave::queue
