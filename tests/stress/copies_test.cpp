// When a copy touches the caller's memory, and its order among launches.

#include <numeric>
#include <span>
#include <vector>

#include "stress.hpp"

namespace stress {
namespace {

PROTOCOL_TEST(Copies, ToTheCallersMemoryHaveArrivedWhenTheyReturn) {
  const Bench bench;
  bw::Queue queue = bench.gpu.queue(protocol);
  const auto vram = bench.vram();
  std::vector<unsigned> host(items);
  const Hold hold(bench, queue);
  queue.fill(vram, 7);
  const auto releaser = soon([&] { hold.release(); });
  queue.copy(host, vram);
  EXPECT_THAT(host, Each(7));

  std::ranges::fill(host, 99);
  queue.fence().wait();
  queue.wait();
  EXPECT_THAT(host, Each(99));
}

PROTOCOL_TEST(Copies, ThatThrewNeverWriteTheCallersMemoryLater) {
  const Bench bench;
  const auto vram = bench.vram();
  for (const bool cancels : {false, true}) {
    std::vector<unsigned> host(items, 1);
    {
      bw::Queue queue = bench.gpu.queue(protocol, {.timeout = 20ms});
      queue.fill(vram, 7);
      const Hold hold(bench, queue);
      EXPECT_THROW(queue.copy(host, vram), bw::Timeout);
      if (cancels) queue.cancel();
      hold.release();
      queue.wait(10s);
    }
    EXPECT_THAT(host, Each(1));
  }
}

PROTOCOL_TEST(Copies, TakeARangeInsideABufferForThatBuffer) {
  const Bench bench;
  bw::Queue queue = bench.gpu.queue(protocol, {.timeout = 5s});
  std::vector<unsigned> own(2 * items);
  const auto vram = bench.vram();
  for (const auto& buffer : {bench.gpu.alloc<unsigned>(2 * items), bench.gpu.pin(own)}) {
    const std::span range = std::span(buffer).subspan(3, items);
    const auto result = bench.gpu.alloc<unsigned>(items);
    // Neither copy may wait for this, or touch the range before its turn.
    const Hold hold(bench, queue);
    queue.fill(vram, 7);
    queue.copy(range, vram);
    queue.launch(bench.accumulate, one_wave, buffer.view(3, items), bench.ones, 1);
    queue.copy(result, range);
    EXPECT_THAT(buffer, Each(0));
    hold.release();
    queue.wait();
    EXPECT_THAT(result, Each(8));
  }
}

PROTOCOL_TEST(Copies, FromAPartlyPinnedRangeSeeEarlierLaunches) {
  const Bench bench;
  bw::Queue queue = bench.gpu.queue(protocol);
  std::vector<unsigned> own(2 * items);
  std::vector<unsigned> result(2 * items);
  const auto half = bench.gpu.pin(std::span(own).first(items));
  const auto vram = bench.vram(2 * items);
  const Hold hold(bench, queue);
  queue.launch(bench.accumulate, one_wave, half, bench.ones, 5);
  const auto releaser = soon([&] { hold.release(); });
  queue.copy(vram, own);
  queue.copy(result, vram);
  EXPECT_THAT(std::span(result).first(items), Each(5));
  EXPECT_THAT(std::span(result).last(items), Each(0));
}

PROTOCOL_TEST(Copies, BehaveOnTheTenthQueueAsOnTheFirst) {
  const Bench bench;
  std::vector<bw::Queue> queues;
  for (unsigned number = 1; number <= 10; ++number) {
    bw::Queue& queue = queues.emplace_back(bench.gpu.queue(protocol, {.timeout = 5s}));
    const auto vram = bench.vram();
    const auto result = bench.gpu.alloc<unsigned>(items);
    std::vector<unsigned> host(items, number);
    const Hold hold(bench, queue);
    queue.copy(vram, host);
    queue.copy(result, vram);
    std::ranges::fill(host, 0);
    EXPECT_THAT(result, Each(0)) << "queue " << number;
    hold.release();
    queue.copy(host, vram);
    EXPECT_THAT(host, Each(number));
    EXPECT_THAT(result, Each(number));
  }
}

}  // namespace
}  // namespace stress
