// What each atomic leaves in memory, for LDS and for the vector memory instructions alike.
#pragma once

#include "shader/decode/semantics.hpp"
#include "shader/execute/integer_operations.hpp"

namespace sim::shader::atomic {

template <class T>
T swap(T /*old*/, T value) {
  return value;
}

template <class T>
T add(T old, T value) {
  return static_cast<T>(old + value);
}

template <class T>
T subtract(T old, T value) {
  return old - value;
}

template <class T>
T subtract_from(T old, T value) {
  return value - old;
}

template <class T>
T increment(T old, T limit) {
  return old >= limit ? 0 : old + 1;
}

template <class T>
T decrement(T old, T limit) {
  return old == 0 || old > limit ? limit : old - 1;
}

inline u32 subtract_to_zero(u32 old, u32 value) { return old < value ? 0 : old - value; }
inline u32 subtract_if_possible(u32 old, u32 value) { return old < value ? old : old - value; }

template <class T>
Pair<T> add_pairs(Pair<T> old, Pair<T> value) {
  return {add(old.low, value.low), add(old.high, value.high)};
}

template <class T>
T compare_swap(T old, T value, T expected) {
  return old == expected ? value : old;
}

template <class T>
T mask_or(T old, T cleared, T set) {
  return (old & ~cleared) | set;
}

inline u32 wrap(u32 old, u32 step, u32 refill) { return old >= step ? old - step : old + refill; }

// Each dword is stored if its top bit, which is dropped, is set.
inline u64 exchange_marked(u64 old, u64 value) {
  const auto one = [](u32 before, u32 offered) {
    return bit(offered, 31) ? bits(offered, 30, 0) : before;
  };
  return join_words(one(low_word(old), low_word(value)), one(high_word(old), high_word(value)));
}

template <auto Function, class T>
constexpr MemoryAccess access_of(T (* /*function*/)(T, T)) {
  const auto combine = [](u64 old, u64 value, u64 /*second*/) -> u64 {
    return to_bits(Function(from_bits<T>(old), from_bits<T>(value)));
  };
  return {.kind = MemoryAccess::Kind::atomic, .bytes = sizeof(T), .combine = combine};
}

template <auto Function, class T>
constexpr MemoryAccess access_of(T (* /*function*/)(T, T, T)) {
  const auto combine = [](u64 old, u64 value, u64 second) -> u64 {
    return to_bits(Function(from_bits<T>(old), from_bits<T>(value), from_bits<T>(second)));
  };
  return {
      .kind = MemoryAccess::Kind::atomic, .bytes = sizeof(T), .combine = combine, .compares = true};
}

template <auto Function>
inline constexpr MemoryAccess of = access_of<Function>(Function);

}  // namespace sim::shader::atomic
