// A kernel aborts. The program prints where, mends its input and goes on with the same queue.
#include <algorithm>
#include <iostream>

#include <barewave/barewave.hpp>
#include <barewave/llvm.hpp>

#include "abort_kernels.hpp"

namespace bw = barewave;

int main() {
  auto gpu = bw::Device::open();
  auto look_up = gpu.load(abort_kernels).kernel("look_up");
  auto queue = gpu.queue();

  auto table = gpu.alloc<std::uint32_t>(16);
  auto keys = gpu.alloc<std::uint32_t>(1024);
  table[3] = 42;
  const auto run = [&] {
    queue.launch(look_up, {.items = {keys.size()}, .group = {256}}, keys, table, table.size());
    queue.wait();
  };

  std::ranges::fill(keys, 3);
  keys[600] = 99;
  std::size_t culprit = 0;
  try {
    run();
  } catch (const bw::Fault& fault) {
    std::cout << bw::explain(fault) << "\n\n";
    const bw::Assertion& failed = fault.assertions().at(0);
    culprit = failed.workgroup[0] * 256 + failed.item[0];
    std::cout << "Key " << culprit << " is out of range.\n";
    if (!fault.recoverable()) return 1;
  }

  std::ranges::fill(keys, 3);
  run();
  const auto found = std::ranges::count(keys, 42);
  std::cout << "The same queue then looked up " << found << " keys.\n";
  return culprit == 600 && found == std::ssize(keys) ? 0 : 1;
}
