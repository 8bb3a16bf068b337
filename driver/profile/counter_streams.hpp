// The PM4 that starts, reads and stops the counters. Every stream leaves GRBM_GFX_INDEX at
// broadcast, as the kernel and other programs expect to find it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <barewave/pm4.hpp>

#include "profile/chip.hpp"

namespace barewave::profile {

/// Resets every counter, and lets compute waves be counted.
pm4::Stream reset_counters();
/// Says whether the waves of the queue that runs this are counted.
pm4::Stream count_this_queue(bool counted);

pm4::Stream start_counters(const Chip& chip, const Pass& pass);
pm4::Stream stop_counters();

/// A snapshot is the GPU's clock, and then a 64-bit count for each instance of each selection.
std::size_t snapshot_words(const Readings& readings);
/// Writes a snapshot over zeros at `address`. The counters run on.
pm4::Stream read_counters(const Chip& chip, const Pass& pass, std::uint64_t address);
/// Adds what was counted between two snapshots, as one more sample.
void add_sample(const Chip& chip, const Pass& pass, std::span<const std::uint64_t> before,
                std::span<const std::uint64_t> after, Readings& readings);

}  // namespace barewave::profile
