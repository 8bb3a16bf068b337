// Prints the PM4 that a queue sends for a launch, and for one that waits for it.
#include <algorithm>
#include <iostream>

#include <barewave/barewave.hpp>

#include "saxpy_kernels.hpp"

namespace bw = barewave;

int main() {
  const unsigned n = 1000;
  auto gpu = bw::Device::open();
  auto saxpy = gpu.load(saxpy_kernels).kernel("saxpy");
  auto x = gpu.alloc<float>(n), y = gpu.alloc<float>(n);
  std::ranges::fill(x, 1.0F);

  auto queue = gpu.queue(bw::Protocol::pm4);
  const bw::Family family = bw::find_family(gpu.info().target).value();
  std::size_t shown = 0;
  for (const char* title : {"The first launch:\n", "\nThe second, which waits for the first:\n"}) {
    queue.launch(saxpy, {.items = {n}, .group = {256}}, y, x, 2.0F, n);
    const auto ring = queue.inspect().written;
    std::cout << title << bw::to_string(bw::decode_pm4(std::span(ring).subspan(shown), family));
    shown = ring.size();
  }
  queue.wait();
  return std::ranges::count(y, 4.0F) == n ? 0 : 1;
}
