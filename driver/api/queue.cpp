#include <barewave/queue.hpp>

#include <bit>

#include "queue/arguments.hpp"
#include "queue/queue_state.hpp"
#include "queue/transfers.hpp"

namespace barewave {

Queue::Queue(std::unique_ptr<detail::QueueState> state)
    : state_(std::move(state)), repeater_(&state_->repeater) {}
Queue::~Queue() = default;
Queue::Queue(Queue&&) noexcept = default;
Queue& Queue::operator=(Queue&&) noexcept = default;

Protocol Queue::protocol() const { return state_->setup.protocol; }

detail::Repeater& Queue::prepare_launch(const detail::Signature& kernel, std::uint64_t first,
                                        std::uint64_t second, std::uint64_t third,
                                        std::uint64_t fourth) {
  const auto launch = std::bit_cast<Launch>(std::array{first, second, third, fourth});
  return state_->prepare_launch(queue::LoadedKernel::of(kernel), launch);
}

void Queue::launch_packed(const Kernel& kernel, const Launch& launch,
                          std::span<const std::byte> arguments) {
  detail::Repeater& next = begin_launch(kernel.signature(), launch);
  queue::store_packed(next.arguments, queue::LoadedKernel::of(kernel), arguments);
  next.send(next);
}

Queue::Batch::Batch(Queue& queue) : state_(*queue.state_) { state_.change_batch_depth(1); }
Queue::Batch::~Batch() { state_.change_batch_depth(-1); }

void Queue::copy_bytes(detail::CopySide to, detail::CopySide from) {
  state_->guarded([&] { queue::copy(*state_, to, from); });
}

void Queue::fill_bytes(const detail::Region& region, std::span<const std::byte> pattern) {
  state_->guarded([&] { queue::fill(*state_, region, pattern); });
}

void Queue::wait() { state_->wait(queue::never); }

void Queue::wait(std::chrono::nanoseconds timeout) { state_->wait(queue::deadline_after(timeout)); }

void Queue::cancel() { state_->cancel(); }

Fence Queue::fence() {
  return Fence(state_->guarded([&] { return state_->fence(queue::Timeline::Wake::by_interrupt); }));
}

Timestamp Queue::timestamp() {
  return Timestamp(state_->guarded([&] { return state_->timestamp(); }));
}

void Queue::after(const Fence& fence) {
  state_->guarded([&] { state_->after(fence.state_); });
}

void Queue::submit(const pm4::Stream& stream) {
  state_->guarded([&] { state_->submit(stream.dwords()); });
}

void Queue::submit(const aql::Packet& packet) {
  state_->guarded([&] {
    state_->refresh_caches();
    state_->writer->run_packet(packet);
  });
}

std::string Queue::take_output() {
  state_->device.gpu.require_own_process();
  return state_->setup.console->take_text();
}

ChildQueue Queue::child_queue() {
  return ChildQueue(state_->guarded([&] { return state_->open_children(); }));
}

QueueStatus Queue::inspect() {
  return state_->guarded([&] { return state_->inspect(); });
}

}  // namespace barewave
