// What the stress tests share.
#pragma once

#include <gmock/gmock.h>

#include <array>
#include <atomic>
#include <filesystem>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#include <barewave/barewave.hpp>

#include "stress_kernels.hpp"
#include "support/errors.hpp"
#include "support/simulated_process.hpp"

namespace bw = barewave;

namespace stress {

using namespace std::chrono_literals;
using namespace support;
using testing::Each;

inline constexpr std::array protocols{bw::Protocol::pm4, bw::Protocol::aql};
inline constexpr std::size_t items = 32;
inline constexpr bw::Launch one_wave{.items = items};

/// All that the kernel holds for this process: allocations, queues, events, bytes of VRAM and of
/// GTT, and descriptors.
using Held = std::array<std::uint64_t, 6>;

inline Held held_resources() {
  const std::string all = counts();
  const std::filesystem::directory_iterator descriptors("/proc/self/fd");
  return {
      number_after(all, "allocations"), number_after(all, "queues"),
      number_after(all, "events"),      number_after(all, "vram_bytes"),
      number_after(all, "gtt_bytes"),   static_cast<std::uint64_t>(std::distance(descriptors, {}))};
}

inline bw::Buffer<unsigned> make_ones(const bw::Device& gpu) {
  auto ones = gpu.alloc<unsigned>(items);
  std::fill(ones.begin(), ones.end(), 1);
  return ones;
}

/// An open GPU and what a launch needs.
struct Bench {
  bw::DeviceOptions options = {};
  bw::Device gpu = bw::Device::open(options);
  bw::Module module = gpu.load(stress_kernels);
  bw::Kernel accumulate = module.kernel("accumulate");
  bw::Buffer<unsigned> ones = make_ones(gpu);
  bw::Buffer<unsigned> sums = gpu.alloc<unsigned>(items);

  void add(bw::Queue& queue, unsigned amount) const {
    queue.launch(accumulate, one_wave, sums, ones, amount);
  }

  void abort(bw::Queue& queue, bw::Launch launch = {}) const {
    queue.launch(module.kernel("give_up"), launch);
  }

  bw::Buffer<unsigned> vram(std::size_t count = items) const {
    return gpu.alloc<unsigned>(count, bw::Memory::device);
  }
};

/// A kernel that is running, and stays so until it is released.
class Hold {
 public:
  Hold(const Bench& bench, bw::Queue& queue) : flags_(bench.gpu.alloc<unsigned>(2)) {
    queue.launch(bench.module.kernel("hold"), {.items = 1}, flags_);
    EXPECT_TRUE(eventually([&] { return std::atomic_ref(flags_[1]) != 0; }));
  }

  void release() const { std::atomic_ref{flags_[0]} = 1; }

 private:
  bw::Buffer<unsigned> flags_;
};

/// Runs `action` on another thread after a moment, by which time this one is likely to be blocked.
inline std::jthread soon(std::function<void()> action, std::chrono::milliseconds delay = 20ms) {
  return std::jthread([action = std::move(action), delay] {
    std::this_thread::sleep_for(delay);
    action();
  });
}

}  // namespace stress

/// A test that runs once for each `protocol`, each time in a process of its own.
#define PROTOCOL_TEST(suite, name)                                                           \
  void suite##_##name(bw::Protocol protocol);                                                \
  TEST(suite, name) {                                                                        \
    EXPECT_EQ(support::in_child([] { suite##_##name(bw::Protocol::pm4); }, 30), 0) << "PM4"; \
    EXPECT_EQ(support::in_child([] { suite##_##name(bw::Protocol::aql); }, 30), 0) << "AQL"; \
  }                                                                                          \
  void suite##_##name(bw::Protocol protocol)
