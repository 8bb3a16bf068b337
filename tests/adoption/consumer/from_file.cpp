// A user's program that is built without CMake, and is given its code object as a file.
#include <algorithm>

#include <barewave/barewave.hpp>

namespace bw = barewave;

int main(int /*argc*/, char** argv) {
  const unsigned n = 1000;
  auto gpu = bw::Device::open();
  auto x = gpu.alloc<float>(n), y = gpu.alloc<float>(n);
  std::ranges::fill(x, 3.0F);
  auto queue = gpu.queue();
  queue.launch(gpu.load(argv[1]).kernel("saxpy"), {.items = {n}}, y, x, 2.0F, n);
  queue.wait();
  return std::ranges::count(y, 6.0F) == n ? 0 : 1;
}
