// A kernel prints. Then one of its assertions fails, and what it had printed is still there.
#include <iostream>

#include <barewave/barewave.hpp>

#include "printf_kernels.hpp"

namespace bw = barewave;

int main() {
  auto gpu = bw::Device::open();
  auto roots = gpu.load(printf_kernels).kernel("roots");
  auto values = gpu.alloc<float>(2);
  auto queue = gpu.queue();

  values[0] = 2;
  values[1] = 9;
  queue.launch(roots, {.items = {2}}, values);
  queue.wait();
  const std::string output = queue.take_output();
  std::cout << output << '\n';
  if (!output.ends_with("item 0: its root is 1.414\nitem 1: its root is 3.000\n")) return 1;

  values[1] = -1;
  queue.launch(roots, {.items = {2}}, values);
  try {
    queue.wait();
  } catch (const bw::Fault& fault) {
    const std::string last_words = queue.take_output();
    std::cout << last_words << fault.what() << '\n';
    const bool kept = last_words.starts_with("item 0: 2\nitem 1: -1\n");
    return kept && fault.assertions().at(0).item[0] == 1 ? 0 : 1;
  }
  return 1;
}
