// Vector clocks, by which a random program finds the waits that it needs to be free of races.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

namespace model {

inline constexpr std::size_t queue_count = 3;

/// How many pieces of each queue's work come before some point.
struct Clock {
  std::array<std::uint64_t, queue_count> works{};

  void include(const Clock& other) {
    for (std::size_t queue = 0; queue < queue_count; ++queue) {
      works[queue] = std::max(works[queue], other.works[queue]);
    }
  }
};

}  // namespace model
