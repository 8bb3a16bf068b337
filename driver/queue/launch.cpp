// The launch path: from the public call to the ring.

#include <barewave/queue.hpp>

#include "dispatch/arguments.hpp"
#include "dispatch/limits.hpp"
#include "fail.hpp"
#include "queue/aql_ring.hpp"
#include "queue/pm4_ring.hpp"
#include "queue/queue_state.hpp"

namespace barewave {

using dispatch::LoadedKernel;

detail::QueueState& Queue::state() const {
  if (!state_) [[unlikely]] {
    fail_moved_from("queue");
  }
  return *state_;
}

void Queue::launch_block(const detail::Signature& kernel, Launch& launch,
                         const std::byte* arguments) {
  state().launch(LoadedKernel::of(kernel), launch, arguments);
}

void Queue::launch_converted(const detail::Signature& kernel, Launch& launch,
                             std::span<const detail::Argument> arguments) {
  dispatch::ArgumentBytes block;
  dispatch::store_converted(block.data(), LoadedKernel::of(kernel), arguments);
  launch_block(kernel, launch, block.data());
}

void Queue::launch_packed(const Kernel& kernel, const Launch& launch,
                          std::span<const std::byte> arguments) {
  dispatch::ArgumentBytes block;
  dispatch::store_packed(block.data(), LoadedKernel::of(kernel), arguments);
  Launch completed = launch;
  launch_block(kernel.signature(), completed, block.data());
}

namespace detail {

bool QueueState::is_ready_for(const LoadedKernel& kernel) const {
  return kernel.device_news->load(std::memory_order_acquire) == seen_news_ &&
         kernel.scratch_bytes(context_.stack_bytes) * kernel.info.wave_size <=
             scratch_.sizes.wave_bytes &&
         kernel.uses_log <= is_ready_for_logs_ && ring_->has_room_for(kernel);
}

template <class RingType>
void QueueState::launch_on(QueueState& queue, const LoadedKernel& kernel, Launch& launch,
                           const std::byte* arguments) {
  if (!dispatch::complete_and_check(kernel, launch) || !queue.is_ready_for(kernel) ||
      !queue.ring_->try_lock()) [[unlikely]] {
    return make_ready_and_launch(queue, kernel, launch, arguments);
  }
  auto& ring = static_cast<RingType&>(*queue.ring_);
  ring.launch(kernel, launch, arguments, queue.context_);
  ring.commit_and_unlock();
}

[[gnu::noinline]] void QueueState::make_ready_and_launch(QueueState& queue,
                                                         const LoadedKernel& kernel, Launch& launch,
                                                         const std::byte* arguments) {
  queue.guarded([&](Deadline deadline) {
    dispatch::require_fit(kernel, launch);
    queue.provide_for(kernel, deadline);
    const bool may_have_children = queue.children_ && kernel.may_enqueue();
    const queue::Ring::Room room{.kernarg_bytes = kernel.slot_bytes};
    queue.make_room_for_waves(may_have_children ? room + queue.room_to_await_children() : room,
                              deadline);

    const queue::Ring::Writing writing(*queue.ring_);
    queue.ring_->launch(kernel, launch, arguments, queue.context_);
    if (may_have_children) queue.await_children();
  });
}

namespace {

/// The same code, compiled whole for CPUs that store 32 bytes at a time.
template <auto Function>
[[gnu::flatten, gnu::target("avx2,bmi2")]] void with_avx2(QueueState& queue,
                                                          const LoadedKernel& kernel,
                                                          Launch& launch,
                                                          const std::byte* arguments) {
  Function(queue, kernel, launch, arguments);
}

}  // namespace

QueueState::LaunchFunction QueueState::choose_launch_function(Protocol protocol) {
  constexpr LaunchFunction pm4 = launch_on<queue::Pm4Ring>;
  constexpr LaunchFunction aql = launch_on<queue::AqlRing>;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) {
    return protocol == Protocol::pm4 ? with_avx2<pm4> : with_avx2<aql>;
  }
  return protocol == Protocol::pm4 ? pm4 : aql;
}

}  // namespace detail
}  // namespace barewave
