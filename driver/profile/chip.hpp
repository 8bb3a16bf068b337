// One GPU's counters: which blocks it has, and what was read from them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "arch/perfmon.hpp"

namespace barewave::profile {

namespace perfmon = arch::perfmon;
using perfmon::Block;

/// One event, to be counted in every instance of its block.
struct Selection {
  Block block;
  std::uint16_t event;

  bool operator==(const Selection&) const = default;
};

/// What one pass counts. Within a block, selections take the slots in this order.
using Pass = std::vector<Selection>;

/// The slot that `pass[index]` takes in its block.
std::size_t slot_of(const Pass& pass, std::size_t index);

struct Instance {
  std::uint32_t engine = 0;
  std::uint32_t array = 0;
  std::uint32_t index = 0;  ///< The number of the WGP, CU or L2 block.
};

struct Chip {
  const perfmon::Hardware& hardware;
  std::uint32_t arrays_per_engine;
  std::vector<std::uint32_t> cu_bitmaps;  ///< For each shader array, engine by engine.
  std::uint32_t l2_blocks;

  std::size_t engines() const { return cu_bitmaps.size() / arrays_per_engine; }
  /// Leaves out what was harvested.
  std::vector<Instance> instances(Block block) const;
  std::string place(Block block, const Instance& instance) const;
};

/// What one selection counted.
struct Reading {
  std::vector<std::uint64_t> instances;  ///< In the order of `Chip::instances`.
  std::vector<std::uint64_t> series;     ///< For each sample, the sum over the instances.
  bool saturated = false;
};

/// What one pass counted.
struct Readings {
  std::vector<Reading> selections;
  std::vector<std::uint64_t> ticks;  ///< The GPU's clock at the start, and after each sample.
};

/// All zeros, with no samples.
Readings empty_readings(const Chip& chip, const Pass& pass);

}  // namespace barewave::profile
