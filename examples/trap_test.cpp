// Assembles a kernel that traps, and checks that the trap is reported at its instruction.
#include <iostream>

#include <barewave/barewave.hpp>
#include <barewave/llvm.hpp>

namespace bw = barewave;

int main() {
  auto gpu = bw::Device::open({.traps = bw::Traps::handler});
  auto queue = gpu.queue();
  queue.launch(gpu.load(bw::assemble("s_nop 0\ns_trap 7", gpu.info().target)).kernel("main"), {});
  try {
    queue.wait();
  } catch (const bw::Fault& fault) {
    std::cout << bw::explain(fault) << '\n';
    return fault.has(bw::Exception::wave_trap) && fault.waves().at(0).location->offset == 4 ? 0 : 1;
  }
  return 1;
}
