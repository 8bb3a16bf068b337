// Ranges of bytes, cut into pages and cache lines.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <optional>

#include "machine/bits.hpp"
#include "machine/mapping.hpp"

namespace sim {

inline constexpr u32 line_bytes = 64;

constexpr u64 page_of(u64 address) { return address & ~(page_bytes - 1); }
constexpr u32 offset_in_page(u64 address) { return low_half(address & (page_bytes - 1)); }

/// Bits `first` to `last` of a word.
constexpr u64 bit_run(u32 first, u32 last) { return (~u64{0} << first) & (~u64{0} >> (63 - last)); }

/// At least one byte, within one page.
struct Extent {
  u32 offset;
  u32 bytes;

  /// As much of a range as lies in its first page.
  static constexpr Extent first_of(u64 address, u64 bytes) {
    const u32 offset = offset_in_page(address);
    return {offset, low_half(std::min(bytes, page_bytes - offset))};
  }

  constexpr u32 end() const { return offset + bytes; }
  constexpr u32 first_line() const { return offset / line_bytes; }
  constexpr u32 last_line() const { return (end() - 1) / line_bytes; }

  /// One bit for each line of the page.
  constexpr u64 lines() const { return bit_run(first_line(), last_line()); }
  /// The same for the vector caches and L2, whose lines are twice as long.
  constexpr u64 long_lines() const { return bit_run(first_line() & ~1U, last_line() | 1U); }

  /// One bit for each byte of a line.
  constexpr u64 bytes_in(u32 line) const {
    return bit_run(line == first_line() ? offset % line_bytes : 0,
                   line == last_line() ? (end() - 1) % line_bytes : line_bytes - 1);
  }
};

template <class Visit>
void for_each_bit(u64 bits, Visit visit) {
  for (; bits != 0; bits &= bits - 1) visit(static_cast<u32>(std::countr_zero(bits)));
}

/// Calls `visit(page, extent)` for the pages of a range that are keys of `pages`. The time goes
/// with the smaller of the two. `visit` may erase the page that it is given.
template <class Map, class Visit>
void for_each_page_in(Map& pages, u64 address, u64 bytes, Visit visit) {
  const u64 end = address + bytes;
  const auto visit_page = [&](u64 page) {
    const u64 start = std::max(address, page);
    visit(page, Extent::first_of(start, end - start));
  };
  if (bytes == 0) return;
  if (bytes / page_bytes <= pages.size()) {
    for (u64 page = page_of(address); page < end; page += page_bytes) {
      if (pages.contains(page)) visit_page(page);
    }
    return;
  }
  for (auto next = pages.begin(); next != pages.end();) {
    const u64 page = (next++)->first;
    if (page >= page_of(address) && page < end) visit_page(page);
  }
}

/// Some of the bytes of a page. Several threads may add and remove at once.
class ByteSet {
 public:
  u64 lines() const { return lines_.load(std::memory_order_relaxed); }
  u64 bytes_in(u32 line) const { return bytes_[line].load(std::memory_order_acquire); }
  bool contains(u32 offset) const {
    return (bytes_in(offset / line_bytes) >> (offset % line_bytes) & 1) != 0;
  }

  void add(Extent extent) {
    for (u32 line = extent.first_line(); line <= extent.last_line(); ++line) {
      add(line, extent.bytes_in(line));
    }
  }

  void add(const ByteSet& other) {
    for_each_bit(other.lines(), [&](u32 line) { add(line, other.bytes_in(line)); });
  }

  void remove(Extent extent) {
    for_each_bit(lines() & extent.lines(),
                 [&](u32 line) { bytes_[line] &= ~extent.bytes_in(line); });
  }

  void clear() {
    for_each_bit(lines(), [&](u32 line) { bytes_[line].store(0, std::memory_order_relaxed); });
    lines_.store(0, std::memory_order_relaxed);
  }

  /// The first byte that is also in `other`, an Extent or a ByteSet.
  template <class Bytes>
  std::optional<u32> first_shared_with(const Bytes& other) const {
    for (u64 shared = lines() & other.lines(); shared != 0; shared &= shared - 1) {
      const auto line = static_cast<u32>(std::countr_zero(shared));
      if (const u64 bytes = bytes_in(line) & other.bytes_in(line)) {
        return line * line_bytes + static_cast<u32>(std::countr_zero(bytes));
      }
    }
    return std::nullopt;
  }

 private:
  // Looking first keeps the words shared between cores while kernels read the same data again.
  void add(u32 line, u64 bytes) {
    if ((bytes_in(line) & bytes) == bytes) return;
    if (bytes_[line].fetch_or(bytes) == 0) lines_.fetch_or(u64{1} << line);
  }

  std::atomic<u64> lines_ = 0;
  std::array<std::atomic<u64>, page_bytes / line_bytes> bytes_{};
};

}  // namespace sim
