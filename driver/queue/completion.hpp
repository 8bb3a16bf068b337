// How far the GPU has got through a queue's numbered work. Any thread may ask.
//
// A PM4 queue writes each number to one word, in order. AQL packets can only subtract 1 from a
// signal, and may finish out of order, so there each ring slot has a signal whose value says which
// work it stands for.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include <barewave/queue.hpp>

#include "kfd/memory.hpp"
#include "memory/reclaimer.hpp"
#include "packets/aql.hpp"

namespace barewave::queue {

class Completion final : public memory::Progress {
 public:
  /// `start` stands for work before the first, and must be 0 for AQL.
  Completion(kfd::Gpu& gpu, Protocol protocol, std::size_t ring_bytes, std::uint64_t start);

  /// How many pieces of work can be in flight: a power of two.
  std::size_t slots() const { return slots_; }

  std::uint64_t submitted() const override { return submitted_.load(std::memory_order_acquire); }
  void set_submitted(std::uint64_t number) { submitted_.store(number, std::memory_order_release); }

  /// The number up to which everything has finished.
  std::uint64_t finished() const;
  /// Whether work beyond that has overtaken the rest.
  bool has_finished_early(std::uint64_t number) const;

  /// Records that a wait has seen everything finish and reach the host.
  void set_drained() { drained_.store(submitted(), std::memory_order_release); }
  bool is_drained() const { return drained_.load(std::memory_order_acquire) == submitted(); }

  std::uint64_t retired() const override;
  /// Kernels enqueued by finished work may still be running, so only a wait shows what is unused.
  void expect_children() { has_children_ = true; }

  /// The word that RELEASE_MEM writes work numbers to.
  std::uint64_t word_address() const { return memory_.address(); }
  /// The signal that a wait for the whole queue watches.
  aql::Signal& wake_signal() const { return memory_.data<aql::Signal>()[1]; }
  aql::Signal* slot_signals() const { return memory_.data<aql::Signal>() + 2; }

  /// What a slot's signal holds until its work has finished. Taking 1 from it leaves a multiple of
  /// 4 only for ordered work, whose end is also the end of all before it.
  static std::int64_t pending_value(std::uint64_t number, Order order) {
    return pending_step * static_cast<std::int64_t>(number) + (order == Order::any ? 3 : 1);
  }
  static constexpr std::int64_t pending_step = 4;

 private:
  std::int64_t slot_value(std::uint64_t number) const;
  std::uint64_t scan_slots(std::uint64_t known) const;

  std::atomic<std::uint64_t> submitted_;
  Protocol protocol_;
  std::size_t slots_;
  kfd::Block memory_;
  std::atomic<std::uint64_t> drained_;
  mutable std::atomic<std::uint64_t> scanned_{0};
  std::atomic<bool> has_children_{false};
};

}  // namespace barewave::queue
