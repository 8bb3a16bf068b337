// What each compiler emits from each language, in each code object version.
#include <numeric>

#include "builds.hpp"
#include "support/device_test.hpp"

namespace {

class Formats : public support::QueueTest {
 protected:
  void for_each_build(const std::function<void(const bw::Module&)>& check) {
    for (const Build& build : format_builds) {
      SCOPED_TRACE(build.name);
      std::iota(values.begin(), values.end(), 0);
      check(gpu.load(build.code));
    }
  }

  void expect_rotation(const bw::Kernel& kernel, int step) {
    std::iota(values.begin(), values.end(), 0);
    queue.launch(kernel, {.items = 96, .group = 48}, values);
    queue.wait();
    for (int item = 0; item < 96; ++item) {
      ASSERT_EQ(values.data()[item], item / 48 * 48 + (item + 1) % 48 + step) << kernel.name();
    }
    EXPECT_EQ(queue.take_output(), "item 22 0.5\n") << kernel.name();
  }

  bw::Buffer<int> values = gpu.alloc<int>(96);
};
ON_BOTH_PROTOCOLS(Formats);

TEST_P(Formats, TheDeviceHeaderWorksInEveryLanguage) {
  for_each_build([&](const bw::Module& module) {
    expect_rotation(module.kernel("from_c"), 1);
    expect_rotation(module.kernel("from_opencl"), 2);
    expect_rotation(module.kernel("from_hip"), 3);
  });
}

TEST_P(Formats, Assembly) {
  for_each_build([&](const bw::Module& module) {
    queue.launch(module.kernel("from_assembly"), {.items = 64}, values, 500);
    queue.wait();
    EXPECT_EQ(values[63], 563);
    EXPECT_EQ(values[64], 64);
  });
}

TEST_P(Formats, GlobalsCanBeWrittenAndRead) {
  for_each_build([&](const bw::Module& module) {
    for (const std::string language : {"c", "opencl", "hip"}) {
      queue.copy(module.global<int>(language + "_step"), std::array{40});
      expect_rotation(module.kernel("from_" + language), 40);
    }
    std::array launches{-1};
    queue.copy(launches, module.global<int>("c_launches"));
    queue.wait();
    EXPECT_EQ(launches[0], 1);
  });
}

TEST_P(Formats, RecursionGetsAStack) {
  for_each_build([&](const bw::Module& module) {
    queue.launch(module.kernel("recurse"), {.items = 40}, values);
    queue.wait();
    for (int n = 0; n < 40; ++n) ASSERT_EQ(values.data()[n], n * (n + 1) / 2);
  });
}

TEST_P(Formats, OpenClLocalArgumentsAreOffsets) {
  for_each_build([&](const bw::Module& module) {
    queue.launch(module.kernel("local_arguments"), {.items = 32, .lds_bytes = 128}, values, 0, 64,
                 std::array{100, 2});
    queue.wait();
    for (int item = 0; item < 32; ++item)
      ASSERT_EQ(values.data()[item], 100 + 2 * (15 - item % 16));
  });
}

TEST_P(Formats, TheFatBinaryOfAHipLibrary) {
#ifdef HIP_LIBRARY
  const bw::Module module = gpu.load(HIP_LIBRARY);
  queue.launch(module.kernel("first::add"), {}, values);
  queue.launch(module.kernel("twice<int>"), {}, values);
  queue.launch(module.kernel("second::add"), {}, values);
  queue.copy(values.view(1, 1), module.global<int>("second::step"));
  queue.wait();
  EXPECT_EQ(values[0], 12);
  EXPECT_EQ(values[1], 10);
#else
  GTEST_SKIP() << "clang-offload-bundler is not installed";
#endif
}

}  // namespace
