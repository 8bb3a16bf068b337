#include "arithmetic.h"

#include <array>
#include <random>

#include "builds.hpp"
#include "support/device_test.hpp"

namespace {

struct Function {
  std::string name;
  u64 (*on_host)(u64, u64, u64);
};

#define ENTRY(name) Function{#name, name},
const std::vector<Function> functions{FOR_EACH_FUNCTION(ENTRY)};

class Arithmetic : public support::QueueTest {
 protected:
  static constexpr std::size_t items = 150;  // The last workgroup, and its last wave, are partial.
  static constexpr std::size_t scalar_items = 6;

  Arithmetic() {
    constexpr std::array<u64, 10> edges{0,          1,         ~0UL,      0x7FFFFFFF, 0x80000000,
                                        0xFFFFFFFF, 1UL << 63, ~0UL >> 1, 0x7F800000, 0x8000};
    std::mt19937_64 random(static_cast<u64>(GetParam()));
    for (u64& word : in) word = random() % 4 == 0 ? edges[random() % edges.size()] : random();
  }

  testing::AssertionResult matches_host(const Function& function, const bw::Buffer<u64>& out) {
    for (std::size_t i = 0; i < out.size(); ++i) {
      const u64 expected = function.on_host(in[3 * i], in[3 * i + 1], in[3 * i + 2]);
      if (out[i] == expected) continue;
      return testing::AssertionFailure()
             << (testing::Message()
                 << std::hex << function.name << "(0x" << in[3 * i] << ", 0x" << in[3 * i + 1]
                 << ", 0x" << in[3 * i + 2] << ") is 0x" << out[i] << ", not 0x" << expected);
    }
    return testing::AssertionSuccess();
  }

  bw::Buffer<u64> in = gpu.alloc<u64>(3 * items);
};
ON_BOTH_PROTOCOLS(Arithmetic);

TEST_P(Arithmetic, MatchesTheHost) {
  for (const Build& build : optimisation_builds) {
    const bw::Module module = gpu.load(build.code);
    for (const Function& function : functions) {
      SCOPED_TRACE(std::string(build.name) + " " + function.name);
      const auto each = gpu.alloc<u64>(items);
      const auto once = gpu.alloc<u64>(scalar_items);
      queue.launch(module.kernel(function.name + "_each"), {.items = items, .group = 128}, each,
                   in);
      for (std::size_t i = 0; i < scalar_items; ++i) {
        queue.launch(module.kernel(function.name + "_once"), {}, once.view(i, 1), in[3 * i],
                     in[3 * i + 1], in[3 * i + 2]);
      }
      queue.wait();
      EXPECT_TRUE(matches_host(function, each));
      EXPECT_TRUE(matches_host(function, once));
    }
  }
}

}  // namespace
