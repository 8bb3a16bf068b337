// Deadlines, and how to wait for something that raises no interrupt.
#pragma once

#include <immintrin.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include <barewave/time_limit.hpp>

namespace barewave {

using Clock = std::chrono::steady_clock;
using Deadline = Clock::time_point;
inline constexpr Deadline never = Deadline::max();

inline Deadline deadline_after(TimeLimit limit) {
  if (limit == forever) return never;
  const auto now = Clock::now();
  return limit < never - now ? now + limit : never;
}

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

/// Polls until `done`, and gives false if the deadline came first.
template <class Condition>
bool poll_until(const Condition& done, Deadline deadline = never) {
  if (spin_briefly(done)) return true;
  for (const auto start = Clock::now(); !done();) {
    const auto now = Clock::now();
    if (now >= deadline) return false;
    back_off(std::min(now - start, deadline - now));
  }
  return true;
}

}  // namespace barewave
