// An ordered stream of launches and copies. A queue belongs to one thread at a time.
//
// Any call that has to wait, or that finds the queue dead, throws the Fault. The work after the
// fault is discarded, and the queue takes new work if `Fault::recoverable()`.
#pragma once

#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include <barewave/aql.hpp>
#include <barewave/buffer.hpp>
#include <barewave/detail/arguments.hpp>
#include <barewave/detail/repeater.hpp>
#include <barewave/export.hpp>
#include <barewave/fault.hpp>
#include <barewave/fence.hpp>
#include <barewave/graph.hpp>
#include <barewave/kernel.hpp>
#include <barewave/launch.hpp>
#include <barewave/pm4.hpp>

namespace barewave {

enum class Protocol { pm4, aql };

/// How PM4 waits for earlier waves: between launches on a PM4 queue, and inside any plan.
enum class Barrier {
  /// RELEASE_MEM and WAIT_REG_MEM. The queue can be preempted while it waits.
  release_and_wait,
  /// CS_PARTIAL_FLUSH, which is shorter but has been seen to disturb preemption. If a wave traps or
  /// runs long, the kernel may fail to remove the queue and reset the whole GPU.
  partial_flush,
};

enum class Priority { low, normal, high };

struct QueueOptions {
  Priority priority = Priority::normal;
  /// Bit `n` of word `n / 32` allows CU `n`; empty allows all. KFD deals the bits out to the shader
  /// engines in turn, and takes them in pairs, one for each WGP.
  std::vector<std::uint32_t> cu_mask = {};
  Barrier barrier = Barrier::release_and_wait;
  /// How long a wait polls before it sleeps.
  std::chrono::nanoseconds spin = std::chrono::microseconds(100);
  /// A power of two from 4 KiB to 1 MiB. A launch that finds the ring full waits for room.
  std::size_t ring_bytes = std::size_t{128} << 10;
  /// Extra scratch for each work-item of a kernel that recurses or calls through pointers.
  std::uint32_t stack_bytes = 8 << 10;
};

/// A queue at one moment. Pointers count dwords on a PM4 queue, and packets on an AQL queue.
struct QueueStatus {
  Protocol protocol = Protocol::pm4;
  std::uint64_t ring_address = 0;
  std::size_t ring_bytes = 0;
  std::uint32_t doorbell_id = 0;
  std::uint64_t write_pointer = 0;
  std::uint64_t read_pointer = 0;      ///< Unwrapped. Consumed is not finished, and it may lag.
  std::vector<std::uint32_t> pending;  ///< The whole packets between the two pointers.
  std::vector<std::uint32_t> written;  ///< The packets written since the ring last wrapped.
  std::optional<LaunchInfo> last_finished;
  std::vector<LaunchInfo> unfinished;  ///< Oldest first.
  std::vector<Wave> waves;
};

/// Where kernels enqueue other kernels. Pass `address()` for a `bw_child_queue*` parameter.
class ChildQueue {
 public:
  explicit ChildQueue(std::uint64_t address) : address_(address) {}

  std::uint64_t address() const { return address_; }

 private:
  std::uint64_t address_;
};

namespace detail {

struct QueueState;

/// One side of a copy: a buffer if `region` is set, and otherwise the caller's memory.
struct CopySide {
  const Region* region = nullptr;
  const void* host = nullptr;
  std::size_t bytes = 0;
};

template <class T>
CopySide copy_side(const Buffer<T>& buffer) {
  return {.region = &buffer.region(), .bytes = buffer.size_bytes()};
}

template <class Range>
CopySide copy_side(const Range& range) {
  const std::span elements(range);
  return {.host = elements.data(), .bytes = elements.size_bytes()};
}

template <class Range>
concept CopyRange = std::ranges::contiguous_range<Range> && std::ranges::sized_range<Range> &&
                    std::is_trivially_copyable_v<std::ranges::range_value_t<Range>>;

template <class T>
inline constexpr bool is_buffer = false;
template <class T>
inline constexpr bool is_buffer<Buffer<T>> = true;

/// Writable, and still there when the copy arrives: a temporary vector is not.
template <class Range>
concept CopyDestination =
    CopyRange<Range> && std::ranges::output_range<Range, std::ranges::range_value_t<Range>> &&
    (std::ranges::borrowed_range<Range> || is_buffer<std::remove_cvref_t<Range>>);

}  // namespace detail

class BAREWAVE_API Queue {
 public:
  /// Gives unfinished work two seconds, unless a wait on it has timed out, and then discards it.
  ~Queue();
  Queue(Queue&&) noexcept;
  Queue& operator=(Queue&&) noexcept;

  Protocol protocol() const;

  /// Starts a kernel. Arguments are buffers, pointers and trivially copyable values. An integer
  /// converts to its parameter's width if its value fits; any other value must match in size.
  template <class... Args>
  [[gnu::always_inline]] void launch(const Kernel& kernel, const Launch& launch,
                                     const Args&... args) {
    const detail::Signature& signature = kernel.signature();
    detail::Repeater& next = begin_launch(signature, launch);
    detail::store_arguments(next.arguments, signature, args...);
    next.send(next);
  }

  /// Starts a kernel whose arguments are known only at run time. `arguments` holds the explicit
  /// ones, laid out as `KernelInfo::parameters` says.
  void launch_packed(const Kernel& kernel, const Launch& launch,
                     std::span<const std::byte> arguments);

  /// Calls `submit`, and rings the doorbell once for all that it submits to this queue.
  template <std::invocable Function>
  void batch(Function&& submit) {
    const Batch open(*this);
    std::forward<Function>(submit)();
  }

  /// Copies between buffers and contiguous host ranges of the same size in bytes, in order with
  /// launches. A host source is consumed before this returns. A host destination is valid after
  /// `wait`, and must live until then.
  template <detail::CopyDestination To, detail::CopyRange From>
  void copy(To&& to, const From& from) {
    copy_bytes(detail::copy_side(to), detail::copy_side(from));
  }

  /// Sets every element of a buffer, in order with launches.
  template <class T>
  void fill(const Buffer<T>& buffer, const std::type_identity_t<T>& value) {
    fill_bytes(buffer.region(), std::as_bytes(std::span(&value, 1)));
  }

  /// Waits for everything submitted so far, and for the kernels that it enqueued.
  void wait();
  /// The same, but throws Timeout when the time is up. The work runs on.
  void wait(std::chrono::nanoseconds timeout);
  /// Stops and discards the unfinished work. The queue takes new work.
  void cancel();

  /// Marks the work submitted so far.
  Fence fence();
  Timestamp timestamp();
  /// Holds later work until `fence` is done, and discards it if the fence fails. For another GPU's
  /// fence, this call itself waits.
  void after(const Fence& fence);

  /// Encodes a graph for this queue.
  Plan prepare(const Graph& graph);
  /// Replays a plan, after all earlier work.
  void submit(const Plan& plan);

  /// Runs raw PM4 after all earlier work, with clean caches; on an AQL queue, from a vendor packet.
  /// Later work waits for any waves that it starts. Assume nothing about the registers.
  void submit(const pm4::Stream& stream);
  /// Puts a raw packet on an AQL queue. Later work waits for it.
  void submit(const aql::Packet& packet);

  /// What kernels have printed since the last call.
  std::string take_output();

  /// The queue that this queue's kernels may enqueue on, made at the first call. A fault or
  /// `cancel` replaces it at the same address.
  ChildQueue child_queue();

  /// Pauses the queue just long enough to see where its waves stand.
  QueueStatus inspect();

 private:
  friend class Device;
  friend class Profiler;
  friend class Trace;

  class BAREWAVE_API Batch {
   public:
    explicit Batch(Queue& queue);
    ~Batch();
    Batch(const Batch&) = delete;
    Batch& operator=(const Batch&) = delete;

   private:
    detail::QueueState& state_;
  };

  explicit Queue(std::unique_ptr<detail::QueueState> state);

  [[gnu::always_inline]] detail::Repeater& begin_launch(const detail::Signature& kernel,
                                                        const Launch& launch) {
    detail::Repeater& last = **repeater_;
    const detail::LaunchKey key(launch);
    if (!last.can_repeat(kernel, key)) [[unlikely]] {
      return prepare_launch(kernel, key.words[0], key.words[1], key.words[2], key.words[3]);
    }
    return last;
  }
  /// Takes the launch in registers, so that a repeated one is never put in memory.
  detail::Repeater& prepare_launch(const detail::Signature& kernel, std::uint64_t first,
                                   std::uint64_t second, std::uint64_t third, std::uint64_t fourth);
  void copy_bytes(detail::CopySide to, detail::CopySide from);
  void fill_bytes(const detail::Region& region, std::span<const std::byte> pattern);

  std::unique_ptr<detail::QueueState> state_;
  detail::Repeater* const* repeater_;  ///< A fault replaces it.
};

}  // namespace barewave
