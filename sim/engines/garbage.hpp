#pragma once

#include <algorithm>
#include <cstring>
#include <span>
#include <vector>

#include "check/random.hpp"

namespace sim {

/// What hardware leaves in registers and memory that nobody has written. One thread at a time.
class Garbage {
 public:
  explicit Garbage(std::uint64_t seed) : random_(seed), pool_(2 * chunk_bytes / 8) {
    std::ranges::generate(pool_, [&] { return random_.next(); });
  }

  std::uint32_t dword() { return random_.dword(); }

  template <class Range>
  void fill(Range&& range) {
    std::span<std::byte> bytes = std::as_writable_bytes(std::span(range));
    while (!bytes.empty()) {
      const std::size_t count = std::min(bytes.size(), chunk_bytes);
      std::memcpy(bytes.data(), &pool_[random_.below(chunk_bytes / 8)], count);
      bytes = bytes.subspan(count);
    }
  }

 private:
  static constexpr std::size_t chunk_bytes = 4096;

  Random random_;
  std::vector<std::uint64_t> pool_;
};

}  // namespace sim
