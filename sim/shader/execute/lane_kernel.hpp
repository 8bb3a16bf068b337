// Turns a function of one lane into the loop over a row of them.
#pragma once

#include <algorithm>
#include <limits>
#include <utility>

#include "shader/execute/host_isa.hpp"
#include "shader/execute/operation.hpp"
#include "shader/execute/rows.hpp"

namespace sim::shader {

// Sources with their modifiers applied, and narrow values in the low bits.
struct LaneInputs {
  std::array<const u32*, 3> low;
  std::array<const u32*, 3> high;
  u32 mask;
  u32 active;
  u32 parameter;
  unsigned first_lane;
};

struct LaneResults {
  Row low;
  Row high;
};

template <class T>
constexpr T saturate(i64 value) {
  using Limits = std::numeric_limits<T>;
  return static_cast<T>(std::clamp<i64>(value, Limits::min(), Limits::max()));
}

namespace lane_kernel {

template <class T, size_t Source>
T load(const LaneInputs& in, unsigned lane) {
  if constexpr (std::is_same_v<T, Bit>) {
    return {(in.mask & lane_bit[lane]) != 0};
  } else if constexpr (std::is_same_v<T, LaneId>) {
    return {in.first_lane + lane};
  } else if constexpr (std::is_same_v<T, Parameter>) {
    return {in.parameter};
  } else if constexpr (sizeof(T) == 8) {
    return from_bits<T>(join_words(in.low[Source][lane], in.high[Source][lane]));
  } else {
    return from_bits<T>(in.low[Source][lane]);
  }
}

// Each `store` returns the lane's contribution to the mask result.
template <bool Saturating, class T>
u32 store(T value, LaneResults& out, unsigned lane) {
  out.low[lane] = static_cast<u32>(to_bits(value));
  if constexpr (sizeof(T) == 8) out.high[lane] = high_word(to_bits(value));
  return 0;
}

template <bool Saturating>
u32 store(Bit result, LaneResults& /*out*/, unsigned lane) {
  return lane_bit[lane] & (0U - result.set);
}

template <bool Saturating, class T>
u32 store(Exact<T> result, LaneResults& out, unsigned lane) {
  return store<false>(Saturating ? saturate<T>(result.value) : static_cast<T>(result.value), out,
                      lane);
}

template <bool Saturating, class T>
u32 store(WithBit<T> result, LaneResults& out, unsigned lane) {
  store<Saturating>(result.value, out, lane);
  return store<false>(Bit{result.set}, out, lane);
}

template <class T>
inline constexpr bool can_saturate = false;
template <class T>
inline constexpr bool can_saturate<Exact<T>> = true;
template <class T>
inline constexpr bool can_saturate<WithBit<T>> = can_saturate<T>;

template <auto Function, class Signature = decltype(+Function)>
struct Loops;

template <auto Function, class Result, class... Sources>
struct Loops<Function, Result (*)(Sources...)> {
  template <bool Saturating, size_t... Index>
  static u32 one_lane(const LaneInputs& in, LaneResults& out, unsigned lane,
                      std::index_sequence<Index...> /*sources*/) {
    return store<Saturating>(Function(load<Sources, Index>(in, lane)...), out, lane);
  }

  template <bool Saturating>
  static u32 active_lanes(const LaneInputs& in, LaneResults* out) {
    u32 mask = 0;
    for (unsigned lane : SetBits(in.active)) {
      mask |= one_lane<Saturating>(in, *out, lane, std::index_sequence_for<Sources...>{});
    }
    return mask;
  }

  static u32 every_lane(const LaneInputs& in, LaneResults* __restrict out) {
    u32 mask = 0;
    for (unsigned lane = 0; lane < row_lanes; ++lane) {
      mask |= one_lane<false>(in, *out, lane, std::index_sequence_for<Sources...>{});
    }
    return mask;
  }
  SHADER_FOR_BASELINE static u32 baseline(const LaneInputs& in, LaneResults* __restrict out) {
    return every_lane(in, out);
  }
  SHADER_FOR_AVX2 static u32 avx2(const LaneInputs& in, LaneResults* __restrict out) {
    return every_lane(in, out);
  }
  SHADER_FOR_AVX512 static u32 avx512(const LaneInputs& in, LaneResults* __restrict out) {
    return every_lane(in, out);
  }

  template <bool Vectorised>
  static constexpr Semantics semantics() {
    Semantics semantics = signature_of(Function);
    semantics.computes_every_lane = Vectorised;
    if constexpr (Vectorised) {
      semantics.kernels = {baseline, avx2, avx512};
    } else {
      semantics.kernels.fill(active_lanes<false>);
    }
    if constexpr (can_saturate<Result>) semantics.saturating_kernel = active_lanes<true>;
    return semantics;
  }
};

}  // namespace lane_kernel

// Runs `Function` on one active lane after another.
template <auto Function>
inline constexpr Semantics each_lane = lane_kernel::Loops<Function>::template semantics<false>();

// Runs it on all lanes at once, in the host's vector registers. That costs three copies of the
// code, so it is for what compilers emit often.
template <auto Function>
inline constexpr Semantics vectorised = lane_kernel::Loops<Function>::template semantics<true>();

}  // namespace sim::shader
