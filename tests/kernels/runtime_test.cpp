// The device header's printf, assert, enqueue and hardware id.
#include <algorithm>
#include <numeric>
#include <sstream>

#include "runtime_kernels.hpp"
#include "support/device_test.hpp"
#include "support/errors.hpp"

namespace {

class Runtime : public support::QueueTest {
 protected:
  std::string output() {
    queue.wait();
    return queue.take_output();
  }

  std::vector<bw::Assertion> assertions() {
    try {
      queue.wait();
    } catch (const bw::Fault& fault) {
      EXPECT_TRUE(fault.has(bw::Exception::wave_abort));
      return fault.assertions();
    }
    return {};
  }

  void launch_parents(const bw::Buffer<std::uint32_t>& launched, std::uint32_t child_group) {
    queue.launch(module.kernel("parent"), {.items = launched.size(), .group = 40},
                 queue.child_queue().address(), module.kernel("child").descriptor_address(), sums,
                 launched, child_group);
  }

  bw::Module module = gpu.load(runtime_kernels);
  bw::Buffer<std::uint32_t> sums = gpu.alloc<std::uint32_t>(51);
};
ON_BOTH_PROTOCOLS(Runtime);

/// The numbers that `text` starts with.
std::vector<std::size_t> sorted_numbers(const std::string& text) {
  std::istringstream stream(text);
  std::vector<std::size_t> numbers;
  for (std::size_t number = 0; stream >> number;) numbers.push_back(number);
  std::ranges::sort(numbers);
  return numbers;
}

std::vector<std::size_t> numbers_below(std::size_t count) {
  std::vector<std::size_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

TEST_P(Runtime, PrintsEveryType) {
  const auto text = gpu.alloc<char>(16);
  std::ranges::copy(std::string_view("grüß %d"), text.begin());
  queue.launch(module.kernel("print_types"), {}, text, 3.14159F);
  EXPECT_EQ(output(),
            "plain 100%\n"
            "-1 4000000000 123456789abc x -3\n"
            "3.142 1e+100   2.5\n"
            "[   ab] [grüß %d] [(null)] 0x10\n"
            "123456789012345!\n");
  EXPECT_EQ(queue.take_output(), "");
}

TEST_P(Runtime, CutsALongString) {
  const auto text = gpu.alloc<char>(2000);
  std::ranges::fill(text, '#');
  queue.launch(module.kernel("print_types"), {}, text, 0.0F);
  EXPECT_EQ(std::ranges::count(output(), '#'), 1024);
}

TEST_P(Runtime, EveryWorkItemPrintsOnceAcrossTheRingsEnd) {
  constexpr std::size_t items = 12'001;  // 32 bytes each, so the third launch wraps.
  for (int launch = 0; launch < 3; ++launch) {
    queue.launch(module.kernel("print_ids"), {.items = items});
    ASSERT_EQ(sorted_numbers(output()), numbers_below(items));
  }
}

TEST_P(Runtime, ReportsOverflowAndGoesOn) {
  constexpr std::size_t items = 34'000;
  queue.launch(module.kernel("print_ids"), {.items = items});
  const std::string text = output();
  // A wait may have drained the log in time, in which case nothing may be missing.
  const std::size_t printed = sorted_numbers(text).size();
  EXPECT_GT(printed, 32'000U);
  EXPECT_EQ(text.find("printf overflow") != std::string::npos, printed < items);

  queue.launch(module.kernel("print_ids"), {.items = 3});
  EXPECT_EQ(output(), "0\n1\n2\n");
}

TEST_P(Runtime, AnAssertionNamesItsPlaceAndKeepsTheOutput) {
  for (int round = 0; round < 3; ++round) {
    queue.launch(module.kernel("print_then_check"), {.items = {70, 2}, .group = {16, 1}}, 67);
    const auto found = assertions();
    ASSERT_EQ(found.size(), 1U);
    EXPECT_EQ(found[0].message, "bw_global_id(0) < limit || bw_global_id(1) == 0");
    EXPECT_TRUE(found[0].file.ends_with("kernels/runtime.c"));
    EXPECT_EQ(found[0].line, 16U);
    EXPECT_EQ(found[0].workgroup, (std::array{4U, 1U, 0U}));
    EXPECT_EQ(found[0].item, (std::array{3U, 0U, 0U}));
    EXPECT_EQ(queue.take_output(), "about to fail\n");
  }
}

TEST_P(Runtime, ManyWavesAbortAtOnce) {
  for (int round = 0; round < 2; ++round) {
    queue.launch(module.kernel("give_up"), {.items = 4096});
    const auto found = assertions();
    ASSERT_FALSE(found.empty());
    for (const bw::Assertion& assertion : found) EXPECT_EQ(assertion.message, "no way on");
  }
}

TEST_P(Runtime, TheHardwareIdIsOnTheChip) {
  struct Slot {
    std::uint32_t shader_engine, shader_array, wgp, simd, wave;
  };
  const auto slots = gpu.alloc<Slot>(200);
  const auto ticks = gpu.alloc<std::int64_t>(200);
  queue.launch(module.kernel("where"), {.items = 200, .group = 1}, slots, ticks);
  queue.wait();
  const bw::DeviceInfo& info = gpu.info();
  for (const Slot& slot : slots) {
    const auto cus =
        info.cu_bitmaps.at(slot.shader_engine * info.arrays_per_engine + slot.shader_array);
    EXPECT_EQ(cus >> (2 * slot.wgp) & 3, 3U);
  }
  EXPECT_GT(std::ranges::max(slots, {}, &Slot::shader_engine).shader_engine, 0U);
  EXPECT_GT(std::ranges::min(ticks), 0);
}

TEST_P(Runtime, AWaitCoversTheChildrenOfEveryLane) {
  const auto launched = gpu.alloc<std::uint32_t>(60);
  launch_parents(launched, 16);
  queue.wait();
  EXPECT_EQ(std::ranges::count(launched, 1U), 60);
  EXPECT_EQ(std::ranges::count(sums, 60U * 61 / 2), 50);
  EXPECT_EQ(sums[50], 0U);
}

TEST_P(Runtime, AFullChildQueueRefusesAndLosesNothing) {
  const auto launched = gpu.alloc<std::uint32_t>(1500);
  launch_parents(launched, 64);
  queue.wait();
  std::uint32_t expected = 0;
  for (std::uint32_t item = 0; item < launched.size(); ++item)
    expected += launched[item] * (item + 1);
  EXPECT_GT(expected, 0U);
  EXPECT_EQ(sums[49], expected);
}

TEST_P(Runtime, ChildrenEnqueueAndPrint) {
  const bw::Kernel kernel = module.kernel("count_down");
  queue.launch(kernel, {}, queue.child_queue().address(), kernel.descriptor_address(), 5);
  EXPECT_EQ(output(), "5 4 3 2 1 0 ");
}

TEST_P(Runtime, AChildThatCannotLaunchAbortsItsParent) {
  const auto launched = gpu.alloc<std::uint32_t>(1);
  launch_parents(launched, 2000);
  EXPECT_TRUE(support::fails_with<bw::Fault>({"exceeds 1024 work-items"}, [&] { queue.wait(); }));
  launch_parents(launched, 32);
  queue.wait();
  EXPECT_EQ(sums[0], 1U);
}

}  // namespace
