// Device-side enqueue: one work-item decodes run lengths, and launches a child kernel for each run.
#include <algorithm>
#include <array>
#include <cstdio>
#include <vector>

#include <barewave/barewave.hpp>

#include "enqueue_kernels.hpp"

namespace bw = barewave;

struct Run {
  std::uint32_t length;
  std::uint32_t value;
};

int main() {
  auto gpu = bw::Device::open();
  auto runs = gpu.alloc<Run>(4);
  std::ranges::copy(std::array<Run, 4>{{{1000, 7}, {3, 1}, {250, 9}, {64, 4}}}, runs.begin());
  std::vector<std::uint32_t> expected;
  for (const Run& run : runs) expected.insert(expected.end(), run.length, run.value);

  auto module = gpu.load(enqueue_kernels);
  auto out = gpu.alloc<std::uint32_t>(expected.size());
  auto queue = gpu.queue();
  queue.launch(module.kernel("expand"), {.items = {1}}, out, runs, runs.size(),
               queue.child_queue().address(), module.kernel("fill").descriptor_address());
  queue.wait();  // This covers the children too.

  const bool right = std::ranges::equal(out, expected);
  std::printf("%zu children: %s\n", runs.size(), right ? "right" : "WRONG");
  return right ? 0 : 1;
}
