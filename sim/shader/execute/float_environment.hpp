// The host's floating-point unit does the rounding and finds the exceptions: MXCSR has the same
// rounding modes as a wave, and the same six flags in the same order. All of this is per thread.
#pragma once

#include <xmmintrin.h>

#include "shader/wave.hpp"

namespace sim::shader {

// As MODE.FP_ROUND numbers them.
enum class Rounding : u8 { nearest_even, up, down, toward_zero };

inline constexpr u32 host_float_flags = 0x3F;

// MODE.FP16_OVFL of the running wave.
inline thread_local bool half_overflow_saturates = false;

inline u32 take_float_flags() {
  const u32 state = _mm_getcsr();
  if ((state & host_float_flags) != 0) _mm_setcsr(state & ~host_float_flags);
  return state & host_float_flags;
}

inline void raise_float_flags(u32 flags) { _mm_setcsr(_mm_getcsr() | flags); }

// Hides the program's own settings, such as flush-to-zero, and gives them back afterwards.
class CleanFloatEnvironment {
 public:
  explicit CleanFloatEnvironment(const Mode& mode) {
    if (saved_ != _MM_MASK_MASK) _mm_setcsr(_MM_MASK_MASK);
    half_overflow_saturates = mode.fp16_overflow;
  }
  ~CleanFloatEnvironment() {
    if (saved_ != _MM_MASK_MASK) _mm_setcsr(saved_);
  }
  CleanFloatEnvironment(const CleanFloatEnvironment&) = delete;
  CleanFloatEnvironment& operator=(const CleanFloatEnvironment&) = delete;

 private:
  u32 saved_ = _mm_getcsr();
};

class RoundingScope {
 public:
  explicit RoundingScope(Rounding rounding) {
    constexpr std::array<u32, 4> host{_MM_ROUND_NEAREST, _MM_ROUND_UP, _MM_ROUND_DOWN,
                                      _MM_ROUND_TOWARD_ZERO};
    set(host[static_cast<u8>(rounding)]);
  }
  ~RoundingScope() { set(saved_); }
  RoundingScope(const RoundingScope&) = delete;
  RoundingScope& operator=(const RoundingScope&) = delete;

 private:
  static void set(u32 mode) { _mm_setcsr((_mm_getcsr() & ~u32{_MM_ROUND_MASK}) | mode); }

  u32 saved_ = _mm_getcsr() & _MM_ROUND_MASK;
};

}  // namespace sim::shader
