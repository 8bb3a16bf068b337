// Multiplies half-precision matrices twice: with tiles in LDS, and with the WMMA instruction.
#include <algorithm>
#include <cstdio>
#include <random>
#include <vector>

#include <barewave/barewave.hpp>

#include "matmul_kernels.hpp"

namespace bw = barewave;

int main() {
  const std::size_t n = 64;
  auto gpu = bw::Device::open();
  auto a = gpu.alloc<_Float16>(n * n), b = gpu.alloc<_Float16>(n * n);

  // Small whole numbers, so that the order of additions cannot change the result.
  std::minstd_rand random;
  const auto small_number = [&] { return static_cast<_Float16>(random() % 9); };
  std::ranges::generate(a, small_number);
  std::ranges::generate(b, small_number);

  std::vector<float> expected(n * n);
  for (std::size_t i = 0; i < n * n; ++i) {
    for (std::size_t k = 0; k < n; ++k) {
      expected[i] += static_cast<float>(a[i / n * n + k]) * static_cast<float>(b[k * n + i % n]);
    }
  }

  auto module = gpu.load(matmul_kernels);
  auto queue = gpu.queue();
  const auto multiply = [&](const char* kernel, const bw::Launch& launch) {
    auto c = gpu.alloc<float>(n * n);
    queue.launch(module.kernel(kernel), launch, c, a, b, n);
    queue.wait();
    const bool right = std::ranges::equal(c, expected);
    std::printf("%s: %s\n", kernel, right ? "right" : "WRONG");
    return right;
  };

  const bool tiled = multiply("tiled", {.items = {n, n}, .group = {16, 16}});
  const bool wmma = multiply("wmma", {.items = {n / 16 * 32, n / 16}, .group = {32, 1}});
  return tiled && wmma ? 0 : 1;
}
