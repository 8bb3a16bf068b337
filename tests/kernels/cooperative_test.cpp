#include <algorithm>
#include <bit>
#include <functional>
#include <numeric>
#include <random>

#include "builds.hpp"
#include "support/device_test.hpp"

namespace {

using Words = std::vector<std::uint32_t>;
using Wide = std::vector<std::uint64_t>;

class Cooperative : public support::QueueTest {
 protected:
  /// Checks each build of a kernel, with `values` holding `input` afresh.
  void for_each_build(std::string_view name, const std::function<void(const bw::Kernel&)>& check) {
    std::ranges::generate(input, std::mt19937(7));
    for (const Build& build : optimisation_builds) {
      SCOPED_TRACE(build.name);
      std::ranges::copy(input, values.begin());
      check(gpu.load(build.code).kernel(name));
    }
  }

  template <class T>
  std::vector<T> read(const bw::Buffer<T>& buffer) {
    std::vector<T> contents(buffer.size());
    queue.copy(contents, buffer);
    queue.wait();
    return contents;
  }

  /// Atomics in system memory would need PCIe's.
  template <class T>
  bw::Buffer<T> zeroed_vram(std::size_t count) {
    auto buffer = gpu.alloc<T>(count, bw::Memory::device);
    queue.fill(buffer, 0);
    return buffer;
  }

  Words input = Words(1024);
  bw::Buffer<std::uint32_t> values = gpu.alloc<std::uint32_t>(1024);
};
ON_BOTH_PROTOCOLS(Cooperative);

TEST_P(Cooperative, ThreeDimensionsWithPartialWorkgroups) {
  constexpr std::array items{11U, 7U, 5U};
  constexpr std::array group{4U, 3U, 2U};
  Words expected;
  for (std::uint32_t item = 0; item < 11 * 7 * 5; ++item) {
    const std::array id{item % 11, item / 11 % 7, item / 77};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      expected.push_back(3U << 24 | group[axis] << 16 | id[axis] / group[axis] << 8 |
                         id[axis] % group[axis]);
    }
  }
  for_each_build("coordinates", [&](const bw::Kernel& kernel) {
    const auto out = gpu.alloc<std::uint32_t>(expected.size());
    queue.launch(kernel,
                 {.items = {items[0], items[1], items[2]}, .group = {group[0], group[1], group[2]}},
                 out);
    EXPECT_EQ(read(out), expected);
  });
}

TEST_P(Cooperative, BarriersOrderLds) {
  for_each_build("scan", [&](const bw::Kernel& kernel) {
    queue.launch(kernel, {.items = 1024, .group = 256}, values);
    Words expected = input;
    for (auto group = expected.begin(); group != expected.end(); group += 256) {
      std::partial_sum(group, group + 256, group);
    }
    EXPECT_EQ(read(values), expected);
  });
}

TEST_P(Cooperative, DynamicLdsFollowsStatic) {
  for_each_build("reverse", [&](const bw::Kernel& kernel) {
    queue.launch(kernel, {.items = 1024, .group = 1024, .lds_bytes = 8 * 1024}, values);
    EXPECT_EQ(read(values), Words(input.rbegin(), input.rend()));
  });
}

TEST_P(Cooperative, LdsAtomics) {
  for_each_build("histogram", [&](const bw::Kernel& kernel) {
    const auto bins = zeroed_vram<std::uint32_t>(16);
    queue.launch(kernel, {.items = 1024, .group = 128}, bins, values);
    Words expected(16);
    for (const std::uint32_t value : input) ++expected[value % 16];
    EXPECT_EQ(read(bins), expected);
  });
}

TEST_P(Cooperative, MemoryAtomics) {
  constexpr std::size_t items = 200;
  for_each_build("atomics", [&](const bw::Kernel& kernel) {
    const auto out = zeroed_vram<std::uint64_t>(6);
    queue.launch(kernel, {.items = items, .group = 64}, out, values);
    Wide expected(6);
    std::int32_t least = 0;
    float total = 0;
    for (const std::uint32_t value : std::span(input).first(items)) {
      expected[0] += value;
      expected[1] = std::max<std::uint64_t>(expected[1], value);
      expected[2] ^= value;
      least = std::min(least, static_cast<std::int32_t>(value));
      total += static_cast<float>(value % 8);
      expected[5] = (expected[5] + 1) * (value | 1) - 1;
    }
    expected[3] = static_cast<std::uint32_t>(least);
    expected[4] = std::bit_cast<std::uint32_t>(total);
    EXPECT_EQ(read(out), expected);
  });
}

/// What the `lanes` kernel stores for one lane of a wave.
Wide lane_results(std::span<const std::uint32_t> wave, std::size_t lane) {
  std::uint64_t odd_lanes = 0;
  std::uint32_t sum = 0;
  std::int32_t least = INT32_MAX;
  std::uint32_t most = 0;
  for (std::size_t other = 0; other < wave.size(); ++other) {
    odd_lanes |= std::uint64_t{wave[other] % 2} << other;
    sum += wave[other];
    least = std::min(least, static_cast<std::int32_t>(wave[other]));
    most = std::max(most, wave[other] % 1000);
  }
  const bool is_first = std::cmp_equal(std::countr_zero(odd_lanes), lane);
  return {wave.size() << 8 | lane,
          odd_lanes,
          wave[wave[lane] % wave.size()],
          wave[wave.size() - 3],
          sum,
          static_cast<std::uint32_t>(least),
          most,
          wave[lane] % 2 == 0 ? 0U
          : is_first          ? 6U
                              : 2U};
}

TEST_P(Cooperative, LaneOperations) {
  constexpr std::size_t items = 128;
  for_each_build("lanes", [&](const bw::Kernel& kernel) {
    const auto out = gpu.alloc<std::uint64_t>(8 * items);
    queue.launch(kernel, {.items = items, .group = items}, out, values);
    const std::size_t size = kernel.info().wave_size;
    for (std::size_t item = 0; item < items; ++item) {
      const auto wave = std::span(input).subspan(item / size * size, size);
      ASSERT_EQ(read(out.view(8 * item, 8)), lane_results(wave, item % size)) << "item " << item;
    }
  });
}

TEST_P(Cooperative, GenericPointersReachEverySpace) {
  for_each_build("generic_pointers", [&](const bw::Kernel& kernel) {
    queue.launch(kernel, {.items = 6}, values);
    EXPECT_EQ(read(values.view(0, 6)), (Words{1723, 2173, 3127, 1723, 2173, 3127}));
  });
}

}  // namespace
