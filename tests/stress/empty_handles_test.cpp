// Handles that are empty or have been moved from.

// NOLINTBEGIN(bugprone-use-after-move, clang-analyzer-cplusplus.Move, performance-move-const-arg)

#include <vector>

#include <barewave/trace.hpp>

#include "stress.hpp"

namespace stress {
namespace {

void expect_each_to_fail_with(std::string_view words,
                              const std::vector<std::function<void()>>& calls) {
  for (std::size_t index = 0; index < calls.size(); ++index) {
    EXPECT_TRUE(fails_with({words}, calls[index])) << "call " << index;
  }
}

PROTOCOL_TEST(EmptyHandles, OfQueuesGraphsAndPlansThrow) {
  const Bench bench;
  bw::Queue queue = bench.gpu.queue(protocol);
  bw::Graph graph;
  const bw::Node node = graph.launch(bench.accumulate, one_wave, bench.sums, bench.ones, 1);
  bw::Plan plan = queue.prepare(graph);
  bench.add(queue, 10);

  bw::Queue new_queue = std::move(queue);
  const bw::Graph new_graph = std::move(graph);
  const bw::Plan new_plan = std::move(plan);
  expect_each_to_fail_with("queue has been moved",
                           {
                               [&] { bench.add(queue, 100); },
                               [&] { queue.protocol(); },
                               [&] { queue.batch([] {}); },
                               [&] { queue.copy(bench.sums, bench.ones); },
                               [&] { queue.fill(bench.sums, 0); },
                               [&] { queue.wait(); },
                               [&] { queue.cancel(); },
                               [&] { queue.fence(); },
                               [&] { queue.timestamp(); },
                               [&] { queue.after(new_queue.fence()); },
                               [&] { queue.prepare(new_graph); },
                               [&] { queue.submit(new_plan); },
                               [&] { queue.submit(bw::pm4::Stream().nop()); },
                               [&] { queue.take_output(); },
                               [&] { queue.child_queue(); },
                               [&] { queue.inspect(); },
                               [&] { bw::Trace().record(queue, "step", [] {}); },
                           });
  expect_each_to_fail_with(
      "graph has been moved",
      {
          [&] { graph.launch(bench.accumulate, one_wave, bench.sums, bench.ones, 1); },
          [&] { graph.size(); },
          [&] { new_queue.prepare(graph); },
      });
  expect_each_to_fail_with("plan has been moved", {
                                                      [&] { plan.set(node, 2, 100); },
                                                      [&] { plan.barriers(); },
                                                      [&] { plan.packets(); },
                                                      [&] { new_queue.submit(plan); },
                                                  });

  new_queue.submit(new_plan);
  new_queue.wait();
  EXPECT_THAT(bench.sums, Each(11));
}

PROTOCOL_TEST(EmptyHandles, OfBuffersThrowAndDoNotCostTheGpu) {
  const Bench bench;
  bw::Queue queue = bench.gpu.queue(protocol);
  bw::Graph graph;
  const bw::Node node = graph.launch(bench.accumulate, one_wave, bench.sums, bench.ones, 1);
  bw::Plan plan = queue.prepare(graph);
  auto moved = bench.gpu.alloc<unsigned>(items);
  const auto new_owner = std::move(moved);

  for (const bw::Buffer<unsigned>& empty : {moved, bw::Buffer<unsigned>()}) {
    expect_each_to_fail_with(
        "empty",
        {
            [&] { empty[0] = 1; },
            [&] { queue.launch(bench.accumulate, one_wave, empty, bench.ones, 1); },
            [&] { queue.copy(empty, bench.ones); },
            [&] { queue.copy(bench.sums, empty); },
            [&] { queue.fill(empty, 1); },
            [&] { graph.launch(bench.accumulate, one_wave, bw::out(empty), bench.ones, 1); },
            [&] { plan.set(node, 0, empty); },
        });
  }
  queue.submit(plan);
  queue.wait();
  EXPECT_THAT(bench.sums, Each(1));
}

PROTOCOL_TEST(EmptyHandles, NeverComeOfMovingASharedOne) {
  Bench bench;
  const bw::Device gpu = std::move(bench.gpu);
  const bw::Module module = std::move(bench.module);
  const bw::Kernel kernel = std::move(bench.accumulate);
  bw::Queue queue = bench.gpu.queue(protocol);
  bench.add(queue, 1);
  bw::Timestamp timestamp = queue.timestamp();
  const bw::Timestamp other = std::move(timestamp);
  EXPECT_EQ(timestamp.time(), other.time());
  EXPECT_EQ(bench.module.kernel_names(), module.kernel_names());
  EXPECT_THAT(bench.sums, Each(1));
}

}  // namespace
}  // namespace stress

// NOLINTEND(bugprone-use-after-move, clang-analyzer-cplusplus.Move, performance-move-const-arg)
