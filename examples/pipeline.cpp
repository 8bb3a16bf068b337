// One queue uploads the next chunk while another works on the last. Fences pass two VRAM buffers
// back and forth, and the host waits only at the end.
#include <array>
#include <cstdio>
#include <numeric>
#include <vector>

#include <barewave/barewave.hpp>

#include "pipeline_kernels.hpp"

namespace bw = barewave;

int main() {
  const std::size_t chunks = 8, chunk = 4096;
  std::vector<std::uint32_t> input(chunks * chunk);
  std::iota(input.begin(), input.end(), 0);

  auto gpu = bw::Device::open();
  auto square = gpu.load(pipeline_kernels).kernel("square");
  auto output = gpu.alloc<std::uint32_t>(input.size());
  auto upload = gpu.queue(bw::Protocol::aql);
  auto compute = gpu.queue(bw::Protocol::pm4);

  const std::array buffers{gpu.alloc<std::uint32_t>(chunk, bw::Memory::device),
                           gpu.alloc<std::uint32_t>(chunk, bw::Memory::device)};
  std::array is_free{compute.fence(), compute.fence()};

  for (std::size_t index = 0; index < chunks; ++index) {
    const std::size_t turn = index % 2;
    upload.after(is_free[turn]);
    upload.copy(buffers[turn], std::span(input).subspan(index * chunk, chunk));

    compute.after(upload.fence());
    compute.launch(square, {.items = {chunk}}, output.view(index * chunk, chunk), buffers[turn]);
    is_free[turn] = compute.fence();
  }
  compute.wait();

  std::size_t wrong = 0;
  for (std::size_t i = 0; i < input.size(); ++i) wrong += output[i] != input[i] * input[i];
  std::printf("%zu chunks, %zu wrong values\n", chunks, wrong);
  return wrong == 0 ? 0 : 1;
}
