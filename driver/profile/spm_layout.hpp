// Where the streaming performance monitor puts each count, and how to read its ring.
//
// A sample is a global segment and then one for each shader engine. A segment is lines of sixteen
// 16-bit counts, and for each count a muxsel says which counter it comes from. Counters with even
// numbers can only reach even lines, and those with odd numbers odd lines.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "profile/chip.hpp"

namespace barewave::profile {

struct SpmLayout {
  static constexpr std::size_t line_counts = 16;
  static constexpr std::size_t line_bytes = line_counts * sizeof(std::uint16_t);
  /// The ring's first line. Its first dword says how much has been written after it.
  static constexpr std::size_t header_bytes = line_bytes;
  using Line = std::array<std::uint16_t, line_counts>;
  using Segment = std::vector<Line>;

  SpmLayout(const Chip& chip, const Pass& pass);

  std::size_t sample_bytes() const { return lines * line_bytes; }

  std::vector<Segment> segments;  ///< The muxsels: the global segment's, then each engine's.
  std::size_t lines = 0;
  /// Where its count is among those of a sample, for each instance of each selection in turn.
  std::vector<std::size_t> places;
};

/// Reads a ring that began as zeros. `start_ticks` is when sampling began. Throws if it overflowed.
Readings decode_ring(const Chip& chip, const Pass& pass, std::span<const std::uint16_t> ring,
                     std::uint64_t start_ticks);

}  // namespace barewave::profile
