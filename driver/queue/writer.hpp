// Puts work on a queue's ring. Only the queue's thread may use it.
//
// Every piece of work has a number, and by that number a slot of memory for its arguments, which is
// free again when the work has finished. A launch is prepared once; repeating it is then a
// comparison in the public header, and `send`: a few copies and the doorbell.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <span>

#include <barewave/detail/repeater.hpp>

#include "kfd/queue.hpp"
#include "loader/limits.hpp"
#include "queue/dispatch.hpp"
#include "queue/stores.hpp"
#include "queue/timeline.hpp"

namespace barewave::queue {

class Writer : public detail::Repeater {
 public:
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  virtual ~Writer() = default;

  bool is_prepared_for(const LoadedKernel& kernel, const Launch& launch) const {
    return kernel.id == prepared_kernel_ && detail::LaunchKey(launch) == key;
  }

  /// Makes this the prepared launch.
  void prepare(const Launch& launch, const Dispatch& dispatch, const Scratch& scratch,
               std::uint64_t log_address);
  void forget_launch() { prepared_kernel_ = kernel_id = no_id; }
  /// Readies `arguments` and `send` for the prepared launch. `kernel` may be another handle to it.
  void ready(const LoadedKernel& kernel);

  // Each of these comes after all earlier work.

  /// Makes that work's writes visible to the host, and then takes `signal` down to `value`.
  virtual void signal(aql::Signal& signal, std::int64_t value, Timeline::Wake wake) = 0;
  virtual void hold_until_zero(const aql::Signal& signal) = 0;
  /// Runs PM4, whose waves later work waits for.
  virtual void run(std::span<const std::uint32_t> pm4, const Work& work = {}) = 0;
  /// Runs a plan's buffer, which must itself end with a wait on an AQL queue.
  virtual void run_buffer(std::uint64_t address, std::uint32_t dwords, const Work& work) = 0;
  virtual void run_packet(const aql::Packet& packet) = 0;

  void invalidate_caches();
  /// Waits until `signal` will not have to.
  void make_room_for_signal(Deadline deadline) { make_room(units_for_bookkeeping, deadline); }

  /// While the doorbell is held, work is written but not handed over.
  void hold_doorbell(bool held);
  void publish();

  /// Fills in the pointers and packets.
  virtual void inspect(QueueStatus& status) const = 0;

 protected:
  /// A slot ends with room for a dispatch packet and a descriptor.
  static constexpr std::size_t slot_extra_bytes = 128;
  static constexpr std::size_t small_slot_bytes = 768;
  static constexpr std::size_t large_slot_bytes = loader::max_kernarg_bytes + 256;
  /// The hidden arguments of an ordinary kernel end within this many bytes.
  static constexpr std::size_t repeated_hidden_bytes = 80;
  /// Room is counted in what one launch takes. Anything else takes at most this many.
  static constexpr std::uint64_t units_for_bookkeeping = 3;

  explicit Writer(Timeline& timeline);

  /// Builds the packets of `dispatch_`, and gives whether each launch needs `write_extras` too.
  virtual bool prepare_packets(const Scratch& scratch) = 0;
  virtual void write_extras(std::byte* extras) = 0;
  virtual Send choose_send() = 0;
  /// How many launches the ring itself has room for. It may pad the ring to get `wanted`.
  virtual std::uint64_t ring_room(std::uint64_t wanted) = 0;

  void make_room(std::uint64_t units, Deadline deadline = never) {
    if (submitted + units > limit) wait_for_room(units, deadline);
  }
  /// Starts work other than a launch, and gives its number.
  std::uint64_t begin_work(const Work& work, std::uint64_t units);

  bool has_hidden_arguments() const { return dispatch_->kernel->hidden_bytes != 0; }

  /// Completes this launch's arguments, gives their address, and moves on to the next slot.
  template <bool HasHidden>
  std::uint64_t finish_arguments() {
    std::byte* const slot = arguments;
    std::byte* const next = arguments = slot_for(submitted + 1);
    if constexpr (HasHidden) copy_wide<repeated_hidden_bytes>(slot + hidden_offset_, &hidden_);
    prefetch_for_writing(next);
    prefetch_for_writing(next + cache_line_bytes);
    return kfd::address_of(slot);
  }
  void count_submitted(std::uint64_t number) {
    submitted = number;
    completion_.set_submitted(number);
  }
  /// Copies PM4 to memory that lasts until the work being written has finished.
  std::uint64_t stage(std::span<const std::uint32_t> pm4, std::span<const std::uint32_t> ending,
                      std::shared_ptr<detail::Allocation>& overflow);
  bool slots_cross_4_gib() const;

  Timeline& timeline_;
  Completion& completion_;
  const kfd::QueueMemory& memory_;
  std::optional<Dispatch> dispatch_;
  kfd::Doorbell doorbell_;
  std::uint64_t slot_mask_;

 private:
  std::byte* slot_for(std::uint64_t index) const {
    return slots_ + (index & slot_mask_) * slot_bytes_;
  }
  void wait_for_room(std::uint64_t units, Deadline deadline);
  void choose_slots(const LoadedKernel& kernel);

  Id prepared_kernel_ = no_id;
  bool needs_extras_ = false;
  bool is_in_history_ = false;  ///< Whether the newest record there is the prepared launch.
  std::byte* slots_ = nullptr;
  std::size_t slot_bytes_ = 0;
  std::size_t hidden_offset_ = 0;

  std::shared_ptr<detail::Allocation> small_slots_;
  std::shared_ptr<detail::Allocation> large_slots_;
  /// Where the doorbell's two stores go while it is held.
  std::array<std::uint64_t, 2> held_stores_{};
  std::array<std::byte, loader::max_kernarg_bytes> hidden_{};
};

std::unique_ptr<Writer> make_pm4_writer(Timeline& timeline, Barrier barrier);
std::unique_ptr<Writer> make_aql_writer(Timeline& timeline);

}  // namespace barewave::queue
