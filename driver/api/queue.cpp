#include <barewave/queue.hpp>

#include "queue/arguments.hpp"
#include "queue/queue_state.hpp"
#include "queue/transfers.hpp"

namespace barewave {

Queue::Queue(std::unique_ptr<detail::QueueState> state) : state_(std::move(state)) {}
Queue::~Queue() = default;
Queue::Queue(Queue&&) noexcept = default;
Queue& Queue::operator=(Queue&&) noexcept = default;

Protocol Queue::protocol() const { return state_->setup.protocol; }

std::byte* Queue::begin_launch(const detail::Signature& signature, const Launch& launch) {
  const auto& kernel = queue::LoadedKernel::of(signature);
  queue::Writer& writer = *state_->writer;
  if (writer.can_repeat(kernel, launch)) [[likely]] {
    return writer.next_arguments();
  }
  return state_->begin_launch(kernel, launch);
}

void Queue::end_launch() noexcept { state_->writer->end_launch(); }

void Queue::launch_packed(const Kernel& kernel, const Launch& launch,
                          std::span<const std::byte> arguments) {
  queue::store_packed(begin_launch(kernel.signature(), launch), queue::LoadedKernel::of(kernel),
                      arguments);
  end_launch();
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
