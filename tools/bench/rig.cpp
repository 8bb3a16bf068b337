#include "bench/rig.hpp"

#include <algorithm>
#include <bit>
#include <chrono>

namespace barewave::tools::bench {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds patience(10);
/// Independent launches must not share a cache line.
constexpr std::size_t counter_stride = 256 / sizeof(std::uint32_t);
constexpr std::uint64_t aql_packet_dwords = sizeof(aql::Packet) / sizeof(std::uint32_t);

Queue make_queue(const Device& gpu, const Case& which, std::uint64_t launches) {
  // Room for two samples, so that no launch ever waits for the ring.
  constexpr std::size_t ring_bytes_per_launch = 512;
  QueueOptions options{.barrier = which.barrier};
  options.spin = which.wait == Wait::spin ? patience : std::chrono::seconds(0);
  options.ring_bytes =
      std::max(options.ring_bytes, std::bit_ceil(launches * ring_bytes_per_launch));
  return gpu.queue(which.path == Path::pm4 ? Protocol::pm4 : Protocol::aql, options);
}

}  // namespace

Rig::Rig(const Device& gpu, const Kernel& kernel, const Case& which, std::uint64_t launches)
    : case_(which),
      launches_(which.test->is_one_launch ? 1 : launches),
      kernel_(kernel),
      queue_(make_queue(gpu, which, launches_)) {
  const std::size_t distinct = which.test->order == Order::any ? launches_ : 1;
  memory_ = gpu.alloc<std::uint32_t>(distinct * counter_stride, Memory::device);
  for (std::size_t index = 0; index < launches_; ++index) {
    counters_.push_back(memory_.view(index % distinct * counter_stride, 1));
  }
  queue_.fill(memory_, 0);
  queue_.wait(patience);

  if (which.test->is_recorded && which.path != Path::aql) {
    plan_ = record(launches_);
    replays_ = 1;
  } else if (which.path == Path::pm4_in_aql) {
    plan_ = record(1);
    replays_ = launches_;
  }
}

Plan Rig::record(std::uint64_t launches) {
  Graph graph;
  for (std::size_t index = 0; index < launches; ++index) {
    graph.launch(kernel_, {}, out(counters_[index]));
  }
  return queue_.prepare(graph);
}

void Rig::launch_each() {
  const Launch launch{.order = case_.test->order};
  for (const Buffer<std::uint32_t>& counter : counters_) queue_.launch(kernel_, launch, counter);
}

void Rig::submit() {
  ++samples_;
  if (plan_) {
    for (std::uint64_t replay = 0; replay < replays_; ++replay) queue_.submit(*plan_);
  } else if (case_.test->is_recorded) {
    // AQL has no indirect buffer, and this is the nearest thing.
    queue_.batch([&] { launch_each(); });
  } else {
    launch_each();
  }
}

void Rig::warm_up(std::uint64_t samples) {
  // A plan has arguments of its own, and takes little of the ring.
  const std::uint64_t slots = plan_ ? 0 : queue_.inspect().ring_bytes / sizeof(aql::Packet);
  while (launched() < slots) {
    submit();
    // The next sample's launches have the same counters, and must not overlap these.
    if (case_.test->order == Order::any) queue_.wait(patience);
  }
  queue_.wait(patience);
  for (std::uint64_t index = 0; index < samples; ++index) sample();
}

double Rig::sample() {
  const auto start = Clock::now();
  submit();
  if (case_.test->times_wait) queue_.wait(patience);
  const std::chrono::duration<double, std::nano> time = Clock::now() - start;
  queue_.wait(patience);
  return time.count() / static_cast<double>(launches_);
}

double Rig::count_dwords() {
  const std::uint64_t before = queue_.inspect().write_pointer;
  sample();
  std::uint64_t dwords = queue_.inspect().write_pointer - before;
  if (queue_.protocol() == Protocol::aql) dwords *= aql_packet_dwords;
  if (plan_) dwords += replays_ * plan_->packets().size();
  return static_cast<double>(dwords) / static_cast<double>(launches_);
}

Rig::Proof Rig::read_counters() {
  std::vector<std::uint32_t> values(memory_.size());
  queue_.copy(values, memory_);
  queue_.wait(patience);

  Proof proof;
  const std::uint64_t each = launched() / (values.size() / counter_stride);
  for (std::size_t index = 0; index < values.size(); index += counter_stride) {
    proof.counted += values[index];
    proof.is_exact = proof.is_exact && values[index] == each;
  }
  return proof;
}

}  // namespace barewave::tools::bench
