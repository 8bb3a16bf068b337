// A hardware queue and the memory that the kernel ties to it. One thread at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "kfd/doorbell.hpp"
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
  /// Passed on from a queue to its replacement, which may find no VRAM free.
  std::shared_ptr<const Block> end_of_pipe;
  Block save_area;
  std::uint32_t save_bytes = 0;  ///< The area without its debug part.
  std::uint32_t control_stack_bytes = 0;
};

class Queue {
 public:
  static constexpr std::uint32_t normal_priority = 7;

  /// Priorities run from 0 to 15.
  Queue(Gpu& gpu, QueueType type, QueueMemory memory, std::uint32_t priority = normal_priority);
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue();

  /// Preempts whatever the queue is running, halted waves included. Only its memory is left.
  void destroy() noexcept;

  const QueueMemory& memory() const { return memory_; }
  Doorbell doorbell() const { return doorbell_; }
  /// The number that a wave knows its queue by. It is not the queue's id, and is reused.
  std::uint32_t doorbell_id() const;

  void set_cu_mask(std::span<const std::uint32_t> mask);

  /// Takes the queue off the hardware, which saves its waves. False if the kernel could not.
  bool try_pause() noexcept;
  void resume();
  bool is_paused() const { return is_paused_; }
  /// The save area of a paused queue; empty if the kernel does not say what it holds.
  std::span<const std::byte> saved_waves();

 private:
  int update(std::uint32_t percentage) noexcept;

  Gpu& gpu_;
  QueueMemory memory_;
  std::uint32_t priority_;
  std::uint32_t id_ = 0;
  std::uint64_t doorbell_offset_ = 0;
  Doorbell doorbell_;
  bool is_paused_ = false;
  bool is_destroyed_ = false;
};

}  // namespace barewave::kfd
