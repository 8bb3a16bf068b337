// How to wait for something that raises no interrupt.
#pragma once

#include <immintrin.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "device/watcher.hpp"

namespace barewave::device {

/// Polls `done` for about a microsecond.
template <class Condition>
bool spin_briefly(const Condition& done) {
  constexpr int polls = 32;
  for (int poll = 0; poll < polls; ++poll) {
    if (done()) return true;
    _mm_pause();
  }
  return false;
}

/// Sleeps for a small share of the time waited so far, so a short wait ends promptly and a long one
/// costs no CPU.
inline void back_off(Clock::duration waited) {
  using namespace std::chrono_literals;
  std::this_thread::sleep_for(std::clamp<Clock::duration>(waited / 8, 20us, 50ms));
}

}  // namespace barewave::device
