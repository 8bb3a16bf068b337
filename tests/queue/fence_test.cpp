#include <ctime>
#include <thread>

#include "support/basic_test.hpp"

namespace {

using namespace std::chrono_literals;
using support::fails_with;
using support::Hold;

class Fences : public support::BasicTest {
 public:
  bw::Queue other =
      gpu.queue(GetParam() == bw::Protocol::pm4 ? bw::Protocol::aql : bw::Protocol::pm4);
  support::Words counter = words(1);
};
ON_BOTH_PROTOCOLS(Fences);

TEST_P(Fences, CoverEarlierWorkOnly) {
  queue.launch(increment, {}, counter);
  const auto first = queue.fence();
  const Hold hold(*this, queue);
  const auto second = queue.fence();

  first.wait();
  EXPECT_EQ(counter[0], 1);
  EXPECT_FALSE(second.done());
  EXPECT_THROW(second.wait(1ms), bw::Timeout);
  hold.release();
  second.wait();
  EXPECT_TRUE(second.done());
}

TEST_P(Fences, OrderWorkBetweenQueuesOfBothProtocols) {
  for (int round = 0; round < 100; ++round) {
    queue.launch(increment, {}, counter);
    other.after(queue.fence());
    other.launch(increment, {}, counter);
    queue.after(other.fence());
  }
  queue.wait();
  EXPECT_EQ(counter[0], 200);
}

TEST_P(Fences, HoldAnotherQueueUntilTheyAreDone) {
  const Hold hold(*this, queue);
  other.after(queue.fence());
  other.launch(increment, {}, counter);
  EXPECT_THROW(other.wait(5ms), bw::Timeout);
  EXPECT_EQ(counter[0], 0);
  hold.release();
  other.wait();
  EXPECT_EQ(counter[0], 1);
}

TEST_P(Fences, FailWhenTheirWorkIsDiscardedAndSoDoesWorkThatFollowsThem) {
  const Hold hold(*this, queue);
  const auto fence = queue.fence();
  other.after(fence);
  other.launch(increment, {}, counter);
  queue.cancel();

  EXPECT_TRUE(fails_with({"discarded"}, [&] { fence.wait(); }));
  EXPECT_TRUE(fails_with({"discarded"}, [&] { other.wait(); }));
  other.launch(increment, {}, counter);
  other.wait();
  EXPECT_EQ(counter[0], 1);
}

TEST_P(Fences, OutliveTheirQueueAndWorkOnAnyThread) {
  const auto fence = [&] {
    auto brief = gpu.queue(GetParam());
    brief.launch(increment, {}, counter);
    return brief.fence();
  }();
  std::jthread([&] { fence.wait(); }).join();
  EXPECT_EQ(counter[0], 1);
}

TEST_P(Fences, TimestampsLieOnBothSidesOfTheWork) {
  const auto start = queue.timestamp();
  const Hold hold(*this, queue);
  const auto end = queue.timestamp();
  start.wait();
  std::this_thread::sleep_for(5ms);
  hold.release();
  EXPECT_GE(end.time() - start.time(), 4ms);
}

TEST_P(Fences, ALongWaitSleeps) {
  const auto cpu_time = [] {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
  };
  const Hold hold(*this, queue);
  const std::jthread releaser([&] {
    std::this_thread::sleep_for(100ms);
    hold.release();
  });
  const auto before = cpu_time();
  queue.wait();
  EXPECT_LT(cpu_time() - before, 20ms);
}

}  // namespace
