// HIP, which adds its own blit kernels, cache policy, streams and graphs on top of ROCr.

#include "hip.hpp"

#include <gtest/gtest.h>

#include <fstream>
#include <numeric>
#include <vector>

namespace {

using Values = std::vector<unsigned>;

constexpr unsigned items = 1024;
constexpr unsigned group = 64;

void check(int error) {
  if (error != 0) throw std::runtime_error("HIP error " + std::to_string(error));
}

std::string code_object_path() {
  std::ifstream properties("/sys/class/kfd/kfd/topology/nodes/1/properties");
  std::string word;
  while (properties >> word && word != "gfx_target_version") continue;
  properties >> word;
  return word == "110000" ? KERNEL_DIRECTORY "/gfx1100.co" : KERNEL_DIRECTORY "/gfx1201.co";
}

Values counting(unsigned count, unsigned step) {
  Values values(count);
  for (unsigned i = 0; i < count; ++i) values[i] = i * step;
  return values;
}

void* upload(const Values& values) {
  void* device = nullptr;
  check(hipMalloc(&device, values.size() * 4));
  check(hipMemcpy(device, values.data(), values.size() * 4, hipMemcpyDefault));
  return device;
}

Values download(const void* device, unsigned count) {
  Values values(count);
  check(hipMemcpy(values.data(), device, count * 4, hipMemcpyDefault));
  return values;
}

template <class... Arguments>
void launch(hipHandle stream, const char* name, Arguments... arguments) {
  static hipHandle module = nullptr;
  if (module == nullptr) check(hipModuleLoad(&module, code_object_path().c_str()));
  hipHandle function = nullptr;
  check(hipModuleGetFunction(&function, module, name));
  void* pointers[] = {static_cast<void*>(&arguments)..., nullptr};
  check(hipModuleLaunchKernel(function, items / group, 1, 1, group, 1, 1, 0, stream, pointers,
                              nullptr));
}

hipHandle new_stream() {
  hipHandle stream = nullptr;
  check(hipStreamCreate(&stream));
  return stream;
}

TEST(Hip, FindsTheGpu) {
  int count = 0;
  check(hipGetDeviceCount(&count));
  EXPECT_EQ(count, 1);
}

TEST(Hip, CopiesOfEverySizeComeBack) {
  for (const unsigned count : {1U, 1000U, 100'000U, 2'000'000U}) {
    void* first = upload(counting(count, 3));
    void* second = upload(Values(count));
    check(hipMemcpy(second, first, count * 4, hipMemcpyDefault));
    EXPECT_TRUE(download(second, count) == counting(count, 3)) << count;
    check(hipFree(first));
    check(hipFree(second));
  }
}

TEST(Hip, SetsMemory) {
  void* device = upload(counting(items, 1));
  check(hipMemset(device, 0x5A, items * 4));
  EXPECT_EQ(download(device, items), Values(items, 0x5A5A5A5A));
}

TEST(Hip, LaunchesInOrder) {
  void* x = upload(counting(items, 1));
  void* y = upload(Values(items));
  for (int i = 0; i < 200; ++i) launch(nullptr, "scale_and_add", y, x, 2U, items);
  EXPECT_EQ(download(y, items), counting(items, 400));
}

TEST(Hip, LaunchesWithScratch) {
  void* y = upload(Values(items));
  launch(nullptr, "through_scratch", y, 0U);
  EXPECT_EQ(download(y, items), counting(items, 1000));
}

TEST(Hip, OneStreamWaitsForAnother) {
  void* x = upload(counting(items, 1));
  void* y = upload(Values(items));
  void* z = upload(Values(items));
  hipHandle producer = new_stream();
  hipHandle consumer = new_stream();
  hipHandle produced = nullptr;
  check(hipEventCreate(&produced));
  launch(producer, "scale_and_add", y, x, 5U, items);
  check(hipEventRecord(produced, producer));
  check(hipStreamWaitEvent(consumer, produced, 0));
  launch(consumer, "scale_and_add", z, y, 7U, items);
  check(hipStreamSynchronize(consumer));
  EXPECT_EQ(download(z, items), counting(items, 35));
}

TEST(Hip, ReplaysAGraph) {
  void* x = upload(counting(items, 1));
  void* y = upload(Values(items));
  hipHandle stream = new_stream();
  launch(stream, "scale_and_add", y, x, 0U, items);
  check(hipStreamBeginCapture(stream, 0));
  for (unsigned factor = 1; factor <= 4; ++factor)
    launch(stream, "scale_and_add", y, x, factor, items);
  hipHandle graph = nullptr;
  hipHandle executable = nullptr;
  check(hipStreamEndCapture(stream, &graph));
  check(hipGraphInstantiateWithFlags(&executable, graph, 0));
  for (int i = 0; i < 3; ++i) check(hipGraphLaunch(executable, stream));
  check(hipStreamSynchronize(stream));
  EXPECT_EQ(download(y, items), counting(items, 30));
}

TEST(Hip, AnAbortEndsTheProcessWithItsCode) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto abort_on_the_gpu = [] {
    launch(nullptr, "give_up");
    hipDeviceSynchronize();
  };
  EXPECT_DEATH(abort_on_the_gpu(), "HSA_STATUS_ERROR_EXCEPTION");
}

}  // namespace
