// A hardware queue and the memory that the kernel ties to it. One thread at a time.
#pragma once

#include <immintrin.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include "kfd/memory.hpp"
#include "kfd/process.hpp"

namespace barewave::kfd {

enum class QueueType : std::uint32_t { pm4 = 0, sdma = 1, aql = 2 };

/// Each part is a mapping of its own, which the kernel checks.
struct QueueMemory {
  /// Where the pointers lie in their page: at their places in an `amd_queue_t`, as AQL needs.
  static constexpr std::size_t write_pointer_offset = 0x38;
  static constexpr std::size_t read_pointer_offset = 0x80;

  Block ring;
  Block pointers;

  // Compute queues only.
  Block end_of_pipe;
  Block save_area;
  std::uint32_t save_bytes = 0;  ///< The area without its debug part.
  std::uint32_t control_stack_bytes = 0;
};

/// Reads a word that the GPU writes. What the GPU wrote before it is visible afterwards.
template <class T>
T load_from_gpu(const T& word) {
  return std::atomic_ref(const_cast<T&>(word)).load(std::memory_order_acquire);
}

/// Writes a word that the GPU polls, after every earlier store.
template <class T>
void store_for_gpu(T& word, std::type_identity_t<T> value) {
  // A C++ release does not order write-combined stores.
  _mm_sfence();
  std::atomic_ref(word).store(value, std::memory_order_release);
}

/// The two stores that hand packets over. Both are needed: the scheduler reads the pointer of a
/// queue that is off the hardware, and may start on it before the doorbell rings.
struct Doorbell {
  std::uint64_t* write_pointer = nullptr;
  std::uint64_t* bell = nullptr;

  void ring(std::uint64_t position, std::uint64_t bell_value) const {
    const Doorbell targets = *this;
    store_for_gpu(*targets.write_pointer, position);
    store_for_gpu(*targets.bell, bell_value);
  }
};

class Queue {
 public:
  static constexpr std::uint32_t normal_priority = 7;

  /// Priorities run from 0 to 15.
  Queue(Gpu& gpu, QueueType type, QueueMemory memory, std::uint32_t priority = normal_priority);
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  /// Preempts whatever the queue is running, halted waves included.
  ~Queue();

  const QueueMemory& memory() const { return memory_; }
  Doorbell doorbell() const { return doorbell_; }
  /// The number that a wave knows its queue by. It is not the queue's id, and is reused.
  std::uint32_t doorbell_id() const;

  std::uint64_t write_pointer() const { return load_from_gpu(*doorbell_.write_pointer); }
  template <class T = std::uint64_t>
  T read_pointer() const {
    return load_from_gpu(*memory_.pointers.data<T>(QueueMemory::read_pointer_offset));
  }

  void set_cu_mask(std::span<const std::uint32_t> mask);

  /// Takes the queue off the hardware, which saves its waves. False if the kernel could not.
  bool try_pause() noexcept;
  void resume();
  /// The save area of a paused queue; empty if the kernel does not say what it holds.
  std::span<const std::byte> saved_waves();

 private:
  int update(std::uint32_t percentage) noexcept;
  void destroy() noexcept;

  Gpu& gpu_;
  QueueMemory memory_;
  std::uint32_t priority_;
  std::uint32_t id_ = 0;
  std::uint64_t doorbell_offset_ = 0;
  Doorbell doorbell_;
  bool is_paused_ = false;
};

}  // namespace barewave::kfd
