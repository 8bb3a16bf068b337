// What destroying a queue, or assigning over it, does to its work.

#include <optional>
#include <stdexcept>

#include "stress.hpp"

namespace stress {
namespace {

PROCESS_TEST(QueueEnd, WaitsLongerThanTheGraceThatHungWorkGets) {
  const auto outlast_grace = [](bw::Protocol protocol) {
    const Bench bench;
    std::optional<bw::Queue> queue = bench.gpu.queue(protocol);
    const Hold hold(bench, *queue);
    bench.add(*queue, 1);
    const auto releaser = soon([&] { hold.release(); }, 2200ms);
    queue.reset();
    EXPECT_THAT(bench.sums, Each(1));
  };
  const std::jthread pm4(outlast_grace, bw::Protocol::pm4);
  const std::jthread aql(outlast_grace, bw::Protocol::aql);
}

PROTOCOL_TEST(QueueEnd, ByAssignmentWaitsToo) {
  const Bench bench;
  bw::Queue queue = bench.gpu.queue(protocol);
  bw::Queue next = bench.gpu.queue(protocol);
  const Hold hold(bench, queue);
  bench.add(queue, 1);
  const auto releaser = soon([&] { hold.release(); });
  queue = std::move(next);
  EXPECT_THAT(bench.sums, Each(1));
  bench.add(queue, 2);
  queue.wait();
  EXPECT_THAT(bench.sums, Each(3));
}

PROTOCOL_TEST(QueueEnd, GivesSlowWorkAGraceAfterATimeout) {
  const Bench bench;
  std::optional<bw::Queue> queue = bench.gpu.queue(protocol);
  const Hold hold(bench, *queue);
  bench.add(*queue, 1);
  EXPECT_THROW(queue->wait(1ms), bw::Timeout);
  const auto releaser = soon([&] { hold.release(); });
  queue.reset();
  EXPECT_THAT(bench.sums, Each(1));
}

PROCESS_TEST(QueueEnd, DiscardsHungWorkInSilenceWhileAnExceptionUnwinds) {
  const auto unwind = [](bw::Protocol protocol) {
    const Bench bench{{.on_unheard_fault = [](const bw::Fault& fault) { FAIL() << fault.what(); }}};
    std::optional<bw::Fence> fence;
    const auto leave = [&] {
      bw::Queue queue = bench.gpu.queue(protocol);
      const Hold hold(bench, queue);
      bench.add(queue, 1);
      fence = queue.fence();
      throw std::range_error("the program's own");
    };
    EXPECT_THROW(leave(), std::range_error);
    EXPECT_TRUE(fails_with({"discarded"}, [&] { fence->wait(); }));
    EXPECT_THAT(bench.sums, Each(0));
  };
  const std::jthread pm4(unwind, bw::Protocol::pm4);
  const std::jthread aql(unwind, bw::Protocol::aql);
}

PROTOCOL_TEST(QueueEnd, ReportsWorkThatItsTimeoutCutShort) {
  std::vector<bw::Fault> unheard;
  const Bench bench{
      {.on_unheard_fault = [&](const bw::Fault& fault) { unheard.push_back(fault); }}};
  {
    bw::Queue queue = bench.gpu.queue(protocol, {.timeout = 20ms});
    const Hold hold(bench, queue);
  }
  ASSERT_EQ(unheard.size(), 1);
  EXPECT_THAT(unheard[0].what(), testing::HasSubstr("hold"));
}

}  // namespace
}  // namespace stress
