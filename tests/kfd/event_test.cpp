#include <unistd.h>

#include <cstring>
#include <thread>

#include "client.hpp"

namespace kfd_test {
namespace {

int set(const Gpu& gpu, const Event& event) {
  return call(gpu.kfd, AMDKFD_IOC_SET_EVENT, kfd_ioctl_set_event_args{event.id});
}

/// Waits as one who last saw the event at `age`. Gives its age now, or 0 if nothing is new.
std::uint64_t age_after(const Gpu& gpu, Event event, std::uint64_t age) {
  std::memcpy(&event.data, &age, sizeof age);
  if (!gpu.wait(event, 0)) return 0;
  std::memcpy(&age, &event.data, sizeof age);
  return age;
}

PROCESS_TEST(Event, AnInterruptCountsOnlyIfTheSlotWasWritten) {
  Gpu gpu;
  Event event = gpu.create_event();
  EXPECT_EQ(event.id, 1);
  Queue queue(gpu, abi::QueueType::sdma);
  queue.submit({6, event.id});
  EXPECT_FALSE(gpu.wait(event, 30));

  queue.submit(sdma_fence(event.slot, event.id));
  EXPECT_FALSE(gpu.wait(event, 30));
  queue.submit({6, event.id});
  EXPECT_TRUE(gpu.wait(event));
  EXPECT_EQ(Memory{.address = event.slot}.at<std::int64_t>(0), -1);
}

PROCESS_TEST(Event, AnInterruptWithAnotherIdFindsEveryWrittenSlot) {
  Gpu gpu;
  Event first = gpu.create_event();
  Event second = gpu.create_event();
  Queue queue(gpu, abi::QueueType::sdma);
  queue.submit(sdma_fence(first.slot, 0));
  queue.submit(sdma_fence(second.slot, 0));
  queue.submit({6, 999});
  EXPECT_TRUE(gpu.wait(first));
  EXPECT_TRUE(gpu.wait(second));
}

PROCESS_TEST(Event, AutoResetIsConsumedAndManualResetIsNot) {
  Gpu gpu;
  for (const bool auto_reset : {true, false}) {
    Event event = gpu.create_event(KFD_IOC_EVENT_SIGNAL, auto_reset);
    set(gpu, event);
    set(gpu, event);
    EXPECT_TRUE(gpu.wait(event, 0));
    EXPECT_EQ(gpu.wait(event, 0), !auto_reset);
  }
  EXPECT_EQ(set(gpu, gpu.create_event(KFD_IOC_EVENT_MEMORY)), EINVAL);
}

PROCESS_TEST(Event, AnAgeShowsASignalThatAnotherWaiterConsumed) {
  Gpu gpu;
  Event event = gpu.create_event();
  set(gpu, event);
  EXPECT_TRUE(gpu.wait(event, 0));
  EXPECT_EQ(age_after(gpu, event, 1), 2);
  EXPECT_EQ(age_after(gpu, event, 2), 0);
}

PROCESS_TEST(Event, AnOldKernelHasNoAgesAndNoExceptions) {
  use_machine({"gfx1100"}, {.kfd_minor = 11});
  Gpu gpu;
  Event event = gpu.create_event();
  set(gpu, event);
  EXPECT_TRUE(gpu.wait(event, 0));
  EXPECT_EQ(age_after(gpu, event, 1), 0);
  EXPECT_EQ(gpu.enable_runtime(), ENOTTY);
}

PROCESS_TEST(Event, DestroyingItFailsTheWait) {
  Gpu gpu;
  const Event event = gpu.create_event();
  const std::uint64_t before = count_of("ioctls");
  const std::jthread destroyer([&] {
    eventually([&] { return count_of("ioctls") > before; });
    usleep(100'000);
    call(gpu.kfd, AMDKFD_IOC_DESTROY_EVENT, kfd_ioctl_destroy_event_args{event.id});
  });
  kfd_event_data data{.event_id = event.id};
  kfd_ioctl_wait_events_args wait{
      .events_ptr = address_of(&data), .num_events = 1, .timeout = 5000};
  EXPECT_EQ(call(gpu.kfd, AMDKFD_IOC_WAIT_EVENTS, wait), EIO);
  EXPECT_EQ(wait.wait_result, KFD_IOC_WAIT_RESULT_FAIL);
}

}  // namespace
}  // namespace kfd_test
