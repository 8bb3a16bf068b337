#include "profile/spm_layout.hpp"

#include <algorithm>
#include <cstring>

#include "fail.hpp"

namespace barewave::profile {
namespace {

using perfmon::Scope;

/// Deals muxsels out to one segment's even and odd lines.
class SegmentFiller {
 public:
  /// Gives the place of the count, from the start of the segment.
  std::size_t add(SpmLayout::Segment& segment, std::uint32_t muxsel, std::size_t parity) {
    const std::size_t index = used_[parity]++;
    const std::size_t line = index / SpmLayout::line_counts * 2 + parity;
    const std::size_t slot = index % SpmLayout::line_counts;
    if (segment.size() <= line) segment.resize(line + 1);
    segment[line][slot] = static_cast<std::uint16_t>(muxsel);
    return line * SpmLayout::line_counts + slot;
  }

 private:
  std::array<std::size_t, 2> used_{};
};

}  // namespace

SpmLayout::SpmLayout(const Chip& chip, const Pass& pass) : segments(1 + chip.engines()) {
  const perfmon::Hardware& hardware = chip.hardware;
  std::vector<SegmentFiller> fillers(segments.size());
  for (const std::uint16_t muxsel : hardware.timestamp_muxsels) {
    fillers[0].add(segments[0], muxsel, 0);
  }

  std::vector<std::size_t> segment_of_place;
  for (std::size_t index = 0; index < pass.size(); ++index) {
    const perfmon::BlockRegisters& block = hardware[pass[index].block];
    // A wire carries two 16-bit counters, but an engine's SQ gives each select a whole wire.
    const std::size_t counter = slot_of(pass, index) * (block.scope == Scope::engine ? 2 : 1);
    for (const Instance& instance : chip.instances(pass[index].block)) {
      const std::uint32_t muxsel =
          hardware.muxsel.counter(counter) | hardware.muxsel.block(block.spm_block) |
          hardware.muxsel.array(instance.array) | hardware.muxsel.instance(instance.index);
      const std::size_t segment = block.scope == Scope::l2_block ? 0 : 1 + instance.engine;
      places.push_back(fillers[segment].add(segments[segment], muxsel, counter % 2));
      segment_of_place.push_back(segment);
    }
  }

  if (hardware.has_one_segment_size) {
    const auto engines = std::span(segments).subspan(1);
    const std::size_t longest = std::ranges::max_element(engines, {}, &Segment::size)->size();
    for (Segment& segment : engines) segment.resize(longest);
  }
  for (std::size_t segment = 0; segment < segments.size(); ++segment) {
    for (std::size_t index = 0; index < places.size(); ++index) {
      if (segment_of_place[index] == segment) places[index] += lines * line_counts;
    }
    lines += segments[segment].size();
  }
}

Readings decode_ring(const Chip& chip, const Pass& pass, std::span<const std::uint16_t> ring,
                     std::uint64_t start_ticks) {
  const SpmLayout layout(chip, pass);
  const std::size_t sample_counts = layout.lines * SpmLayout::line_counts;
  const auto samples = ring.subspan(SpmLayout::line_counts);
  const std::size_t pointer = ring[0] | std::size_t{ring[1]} << 16;
  const std::size_t written = pointer * chip.hardware.ring_pointer_unit / sizeof ring[0];

  // After a wrap the amount can still be a whole number of samples. But then the ring has been
  // written to its end, and any stretch as long as a sample holds a timestamp, which is not zero.
  const auto is_set = [](std::uint16_t count) { return count != 0; };
  if (written % sample_counts != 0 || written + sample_counts > samples.size() ||
      std::ranges::any_of(samples.last(sample_counts), is_set)) {
    fail(
        "the SPM ring of {} bytes overflowed, at {} bytes a sample; use a larger ring or a longer "
        "interval",
        ring.size_bytes(), layout.sample_bytes());
  }

  Readings readings = empty_readings(chip, pass);
  readings.ticks.push_back(start_ticks);
  for (std::size_t offset = 0; offset < written; offset += sample_counts) {
    const std::uint16_t* const sample = &samples[offset];
    std::uint64_t ticks = 0;
    std::memcpy(&ticks, sample, sizeof ticks);
    readings.ticks.push_back(ticks);

    auto place = layout.places.begin();
    for (Reading& reading : readings.selections) {
      std::uint64_t sum = 0;
      for (std::uint64_t& total : reading.instances) {
        const std::uint16_t count = sample[*place++];
        reading.saturated |= count == UINT16_MAX;
        total += count;
        sum += count;
      }
      reading.series.push_back(sum);
    }
  }
  return readings;
}

}  // namespace barewave::profile
