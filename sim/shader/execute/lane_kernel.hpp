// Turns a function of one lane into the loop over a row of them.
#pragma once

#include <algorithm>
#include <limits>
#include <utility>

#include "shader/execute/context.hpp"
#include "shader/execute/host_isa.hpp"
#include "shader/execute/operation.hpp"
#include "shader/execute/rows.hpp"
#include "shader/execute/vector_unit.hpp"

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

using LaneFlags = Row;  // All ones in the lanes whose bit of the mask result is set.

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

template <class T>
void store_value(T value, LaneResults& out, unsigned lane) {
  out.low[lane] = static_cast<u32>(to_bits(value));
  if constexpr (sizeof(T) == 8) out.high[lane] = high_word(to_bits(value));
}

template <bool Saturating, class T>
void store(T value, LaneResults& out, LaneFlags& /*flags*/, unsigned lane) {
  store_value(value, out, lane);
}

template <bool Saturating>
void store(Bit result, LaneResults& /*out*/, LaneFlags& flags, unsigned lane) {
  flags[lane] = 0U - result.set;
}

template <bool Saturating, class T>
void store(Exact<T> result, LaneResults& out, LaneFlags& flags, unsigned lane) {
  store<false>(Saturating ? saturate<T>(result.value) : static_cast<T>(result.value), out, flags,
               lane);
}

template <bool Saturating, class T>
void store(WithBit<T> result, LaneResults& out, LaneFlags& flags, unsigned lane) {
  store<Saturating>(result.value, out, flags, lane);
  store<false>(Bit{result.set}, out, flags, lane);
}

template <class T>
inline constexpr bool can_saturate = false;
template <class T>
inline constexpr bool can_saturate<Exact<T>> = true;
template <class T>
inline constexpr bool can_saturate<WithBit<T>> = can_saturate<T>;

// Points `in` at a source that has no modifiers. A scalar is spread over `copy` first.
template <class T, size_t Source>
void fetch(Context& context, const Instruction& instruction, LaneInputs& in, LaneResults& copy) {
  if constexpr (std::is_same_v<T, Bit>) {
    in.mask = low_word(context.read(instruction.source[Source]));
  } else if constexpr (std::is_same_v<T, LaneId>) {
    in.first_lane = 0;
  } else if constexpr (std::is_same_v<T, Parameter>) {
    in.parameter = instruction.parameter;
  } else if (const Operand& source = instruction.source[Source]; source.is_vgpr()) {
    in.low[Source] = context.wave.vgpr[source.index].data();
    in.high[Source] = in.low[Source] + max_lanes;
  } else {
    const u64 value = context.read(source);
    fill_row(copy.low.data(), low_word(value));
    if (sizeof(T) == 8) fill_row(copy.high.data(), high_word(value));
    in.low[Source] = copy.low.data();
    in.high[Source] = copy.high.data();
  }
}

template <auto Function, class Signature = decltype(+Function)>
struct Loops;

template <auto Function, class Result, class... Sources>
struct Loops<Function, Result (*)(Sources...)> {
  static constexpr bool has_mask = signature_of(Function).mask_result;

  template <bool Saturating, size_t... Index>
  static void one_lane(const LaneInputs& in, LaneResults& out, LaneFlags& flags, unsigned lane,
                       std::index_sequence<Index...> /*sources*/) {
    store<Saturating>(Function(load<Sources, Index>(in, lane)...), out, flags, lane);
  }

  template <bool Saturating>
  static u32 active_lanes(const LaneInputs& in, LaneResults* out) {
    LaneFlags flags{};
    for (unsigned lane : SetBits(in.active)) {
      one_lane<Saturating>(in, *out, flags, lane, std::index_sequence_for<Sources...>{});
    }
    return has_mask ? mask_of(flags) : 0;
  }

  static u32 every_lane(const LaneInputs& in, LaneResults* __restrict out) {
    LaneFlags flags;
    for (unsigned lane = 0; lane < row_lanes; ++lane) {
      one_lane<false>(in, *out, flags, lane, std::index_sequence_for<Sources...>{});
    }
    if constexpr (has_mask) return mask_of(flags);
    return 0;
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

  // Most instructions find every lane of a wave32 active, and need nothing but the loop.
  static void plain(Context& context, const Instruction& instruction) {
    constexpr Semantics signature = signature_of(Function);
    Wave& wave = context.wave;
    if (wave.exec() != whole_row || (signature.uses_float_mode && !has_ordinary_floats(wave)))
        [[unlikely]] {
      return vector_unit()(context, instruction);
    }
    LaneInputs in;
    std::array<LaneResults, sizeof...(Sources)> copies;
    [&]<size_t... Index>(std::index_sequence<Index...>) {
      (fetch<Sources, Index>(context, instruction, in, copies[Index]), ...);
    }(std::index_sequence_for<Sources...>{});

    LaneResults out;
    const u32 mask = every_lane(in, &out);
    if constexpr (signature.result != Type::none) {
      VectorRegister* const result = &wave.vgpr[instruction.result.index];
      copy_row(result[0].data(), out.low.data());
      if (is_wide(signature.result)) copy_row(result[1].data(), out.high.data());
    }
    if (has_mask) context.write(instruction.mask_result, mask);
  }

  template <bool Vectorised>
  static constexpr Semantics semantics() {
    Semantics semantics = signature_of(Function);
    semantics.computes_every_lane = Vectorised;
    if constexpr (Vectorised) {
      semantics.kernels = {baseline, avx2, avx512};
      using Plain = HandlerVersions<plain>;
      semantics.plain_handlers = {Plain::baseline, Plain::avx2, Plain::avx512};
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
