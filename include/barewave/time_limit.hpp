#pragma once

#include <chrono>

namespace barewave {

/// How long to wait, from any std::chrono duration. One that nanoseconds cannot hold, such as
/// `seconds::max()`, means for ever; a negative one means not at all.
struct TimeLimit : std::chrono::nanoseconds {
  constexpr TimeLimit() : std::chrono::nanoseconds(0) {}

  template <class Rep, class Period>
  constexpr TimeLimit(std::chrono::duration<Rep, Period> time)
      : std::chrono::nanoseconds(clamped(std::chrono::duration<long double, std::nano>(time))) {}

 private:
  static constexpr rep clamped(std::chrono::duration<long double, std::nano> time) {
    if (time.count() >= static_cast<long double>(max().count())) return max().count();
    return time.count() > 0 ? static_cast<rep>(time.count()) : 0;
  }
};

inline constexpr TimeLimit forever = std::chrono::nanoseconds::max();

}  // namespace barewave
