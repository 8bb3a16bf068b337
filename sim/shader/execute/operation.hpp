// An arithmetic instruction is defined by a plain function of one lane's values. Its signature
// gives the operand types; the types below say what plain numbers cannot.
#pragma once

#include "shader/decode/semantics.hpp"
#include "shader/execute/floats.hpp"

namespace sim::shader {

// The lane's bit of a mask such as VCC; SCC in a scalar instruction.
struct Bit {
  bool set;
};

template <class T>
struct WithBit {
  T value;
  bool set;
};

// An integer result before it is cut down to T: it wraps, or saturates under the clamp bit.
template <class T>
struct Exact {
  i64 value;
};

// Not operands, so they come last: the lane's number, and Instruction::parameter.
struct LaneId {
  unsigned value;
};
struct Parameter {
  u32 value;
};

template <class T>
inline constexpr Type type_of = sizeof(T) == 1   ? Type::b8
                                : sizeof(T) == 2 ? Type::b16
                                : sizeof(T) == 4 ? Type::b32
                                                 : Type::b64;
template <>
inline constexpr Type type_of<Half> = Type::f16;
template <>
inline constexpr Type type_of<BrainFloat> = Type::bf16;
template <>
inline constexpr Type type_of<float> = Type::f32;
template <>
inline constexpr Type type_of<double> = Type::f64;
template <>
inline constexpr Type type_of<i64> = Type::i64;
template <>
inline constexpr Type type_of<Pair<Half>> = Type::f16_pair;
template <>
inline constexpr Type type_of<Pair<BrainFloat>> = Type::bf16_pair;
template <>
inline constexpr Type type_of<Bit> = Type::mask;
template <>
inline constexpr Type type_of<LaneId> = Type::none;
template <>
inline constexpr Type type_of<Parameter> = Type::none;
template <class T>
inline constexpr Type type_of<WithBit<T>> = type_of<T>;
template <class T>
inline constexpr Type type_of<Exact<T>> = type_of<T>;

template <class T>
inline constexpr bool has_bit = std::is_same_v<T, Bit>;
template <class T>
inline constexpr bool has_bit<WithBit<T>> = true;

template <class Result, class... Sources>
constexpr Semantics signature_of(Result (* /*function*/)(Sources...)) {
  return {.result = std::is_same_v<Result, Bit> ? Type::none : type_of<Result>,
          .sources = {type_of<Sources>...},
          .mask_result = has_bit<Result>,
          .uses_float_mode = (is_float(type_of<Result>) || ... || is_float(type_of<Sources>))};
}

}  // namespace sim::shader
