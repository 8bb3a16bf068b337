// One queue's COMPUTE_ registers, which keep their values from one dispatch to the next.
#pragma once

#include <bitset>
#include <optional>

#include "engines/queue.hpp"

namespace sim {

/// The checks that every launch needs, whichever packet it came in. False if the queue has hung.
bool check_launch(const Launch& launch, Queue& queue);

class ComputeRegisters {
 public:
  explicit ComputeRegisters(Queue& queue) : queue_(queue) {}

  /// `offset` is as in SET_SH_REG.
  void write(u32 offset, std::span<const u32> values);

  /// Firmware uses the same registers for an AQL dispatch.
  void clobber() { written_.reset(); }
  bool counters_enabled() const;

  /// Nothing if the dispatch is disabled, or has hung the queue.
  std::optional<Launch> make_launch(const Dimensions& grid, u32 initiator);

 private:
  static constexpr u32 first = 0x200;
  static constexpr u32 count = 0x50;

  u32 get(u32 offset) const { return values_[offset - first]; }
  u64 shifted_address(u32 low_offset) const;
  void check_written(const Launch& launch, u32 initiator);
  void check_program(const Launch& launch);

  Queue& queue_;
  std::array<u32, count> values_{};
  std::bitset<count> written_;
};

}  // namespace sim
