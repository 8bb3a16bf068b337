#include <algorithm>
#include <iostream>

#include <barewave/barewave.hpp>

#include "saxpy_kernels.hpp"

namespace bw = barewave;

int main() {
  const unsigned n = 100'000;
  auto gpu = bw::Device::open();
  auto saxpy = gpu.load(saxpy_kernels).kernel("saxpy");
  auto x = gpu.alloc<float>(n), y = gpu.alloc<float>(n);
  std::ranges::fill(x, 1.0F);

  for (auto protocol : {bw::Protocol::pm4, bw::Protocol::aql}) {
    std::ranges::fill(y, 3.0F);
    auto queue = gpu.queue(protocol);
    queue.launch(saxpy, {.items = {n}, .group = {256}}, y, x, 2.0F, n);
    queue.wait();

    const auto right = std::ranges::count(y, 5.0F);
    std::cout << (protocol == bw::Protocol::pm4 ? "PM4" : "AQL") << ": " << right << " of " << n
              << " results are right\n";
    if (right != n) return 1;
  }
}
