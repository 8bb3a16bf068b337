// Access to memory that the program's own threads use at the same time.
#pragma once

#include <atomic>
#include <cstring>

#include "machine/bits.hpp"

namespace sim::host {

template <class T>
bool is_word(const std::byte* memory, u64 bytes) {
  return bytes == sizeof(T) && reinterpret_cast<std::uintptr_t>(memory) % sizeof(T) == 0;
}

template <class T>
std::atomic_ref<T> word_at(std::byte* memory) {
  return std::atomic_ref(*reinterpret_cast<T*>(memory));
}

/// Aligned words are read whole, and in order, since they may be flags, fences or doorbells.
inline void read(std::byte* to, std::byte* memory, u64 bytes) {
  if (is_word<u32>(memory, bytes)) {
    const u32 value = word_at<u32>(memory).load(std::memory_order_acquire);
    std::memcpy(to, &value, sizeof value);
  } else if (is_word<u64>(memory, bytes)) {
    const u64 value = word_at<u64>(memory).load(std::memory_order_acquire);
    std::memcpy(to, &value, sizeof value);
  } else {
    std::memcpy(to, memory, bytes);
  }
}

inline void write(std::byte* memory, const std::byte* from, u64 bytes) {
  const auto store = [&]<class T>(T value) {
    std::memcpy(&value, from, sizeof value);
    word_at<T>(memory).store(value, std::memory_order_release);
  };
  if (is_word<u32>(memory, bytes)) {
    store(u32{});
  } else if (is_word<u64>(memory, bytes)) {
    store(u64{});
  } else {
    std::memcpy(memory, from, bytes);
  }
}

/// Changes an aligned word of 4 or 8 bytes atomically, and returns its old value.
template <class Change>
u64 update(std::byte* memory, u64 bytes, const Change& change) {
  const auto exchange = [&]<class T>(std::atomic_ref<T> word) -> u64 {
    T old = word.load();
    while (!word.compare_exchange_weak(old, static_cast<T>(change(old)))) {
    }
    return old;
  };
  return bytes == 4 ? exchange(word_at<u32>(memory)) : exchange(word_at<u64>(memory));
}

/// Copies one cache line. Only part of it was asked for: the rest may be changing, or belong to
/// some other object, and a cache takes it all the same. Sanitizers are not to mind.
void copy_line(std::byte* to, const std::byte* from);
bool same_line(const std::byte* first, const std::byte* second);

}  // namespace sim::host
