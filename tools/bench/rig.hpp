// One case, set up on a queue of its own and ready to be timed.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <barewave/barewave.hpp>

#include "bench/cases.hpp"

namespace barewave::tools::bench {

class Rig {
 public:
  /// Two samples of this many fit the largest ring.
  static constexpr std::uint64_t most_launches = 2048;

  Rig(const Device& gpu, const Kernel& kernel, const Case& which, std::uint64_t launches);

  /// Runs at least this many samples, and enough to touch every page of the ring and the arguments.
  void warm_up(std::uint64_t samples);
  /// Runs one sample, and gives its nanoseconds for each launch.
  double sample();
  /// Runs one sample, and gives the dwords that the GPU fetched for each launch, the wait's too.
  /// Call it first, before the ring wraps.
  double count_dwords();

  std::uint64_t launched() const { return samples_ * launches_; }

  struct Proof {
    std::uint64_t counted = 0;
    bool is_exact = true;  ///< Every counter holds just what it should.
  };
  Proof read_counters();

 private:
  Plan record(std::uint64_t launches);
  void submit();
  void launch_each();

  Case case_;
  std::uint64_t launches_;
  Kernel kernel_;
  Queue queue_;
  Buffer<std::uint32_t> memory_;
  /// One for each launch of a sample. Dependent launches all have the same.
  std::vector<Buffer<std::uint32_t>> counters_;
  std::optional<Plan> plan_;
  std::uint64_t replays_ = 0;  ///< Of the plan, in one sample.
  std::uint64_t samples_ = 0;
};

}  // namespace barewave::tools::bench
