#include <fmt/core.h>

#include <numeric>

#include "cases.hpp"
#include "selftest_wave64_kernels.hpp"

namespace barewave::tools::selftest {
namespace {

using Word = std::uint32_t;

constexpr Word items = 4096;
constexpr std::string_view right_values = "right values";

/// Waits, and compares each value with `expected(index)`.
std::string check(Bench& bench, std::span<const Word> values,
                  const std::function<Word(Word)>& expected) {
  bench.queue.wait();
  for (Word i = 0; i < values.size(); ++i) {
    if (values[i] == expected(i)) continue;
    return fmt::format("[{}] is {}, not {}", i, values[i], expected(i));
  }
  return std::string(right_values);
}

std::string run_kernel(Bench& bench, const Kernel& kernel,
                       const std::function<Word(Word)>& expected) {
  const auto values = bench.gpu.alloc<Word>(items);
  bench.queue.launch(kernel, {.items = {items}, .group = {256}}, values);
  return check(bench, values, expected);
}

std::string one_launch(Bench& bench) {
  const auto values = bench.gpu.alloc<Word>(items);
  std::iota(values.begin(), values.end(), 0);
  bench.queue.launch(bench.kernels.kernel("add"), {.items = {items}}, values, 7);
  return check(bench, values, [](Word i) { return i + 7; });
}

std::string partial_groups(Bench& bench) {
  constexpr Word grid_items = 13 * 7 * 5;
  const auto values = bench.gpu.alloc<Word>(2 * grid_items);
  bench.queue.launch(bench.kernels.kernel("number_grid"), {.items = {13, 7, 5}, .group = {8, 4, 2}},
                     values);
  return check(bench, values, [](Word i) { return i < grid_items ? i : 0; });
}

std::string ring_wrap(Bench& bench) {
  constexpr Word launches = 1000;
  bench.queue = bench.gpu.queue(bench.queue.protocol(), {.ring_bytes = 4096});
  const Kernel add = bench.kernels.kernel("add");
  const auto values = bench.gpu.alloc<Word>(64);
  for (Word i = 0; i < launches; ++i) bench.queue.launch(add, {.items = {64}}, values, i);
  return check(bench, values, [](Word) { return launches * (launches - 1) / 2; });
}

std::string scratch(Bench& bench) {
  return run_kernel(bench, bench.kernels.kernel("through_scratch"),
                    [](Word i) { return i + i % 32; });
}

std::string lds(Bench& bench) {
  return run_kernel(bench, bench.kernels.kernel("through_lds"), [](Word i) { return i ^ 255; });
}

std::string wave64(Bench& bench) {
  return run_kernel(bench, bench.gpu.load(selftest_wave64_kernels).kernel("count_lanes"),
                    [](Word i) { return i % 64; });
}

std::string copies(Bench& bench) {
  std::vector<Word> values(1 << 16);
  std::iota(values.begin(), values.end(), 0);
  const auto vram = bench.gpu.alloc<Word>(values.size(), Memory::device);
  bench.queue.copy(vram, values);
  bench.queue.fill(vram.view(0, 100), 0);
  bench.queue.launch(bench.kernels.kernel("add"), {.items = {values.size()}}, vram, 7);
  bench.queue.copy(values, vram);
  return check(bench, values, [](Word i) { return i < 100 ? 7 : i + 7; });
}

std::string plan(Bench& bench) {
  const Kernel add = bench.kernels.kernel("add");
  const auto values = bench.gpu.alloc<Word>(items);
  Graph graph;
  graph.launch(add, {.items = {items}}, out(values), 1);
  const Node second = graph.launch(add, {.items = {items}}, out(values), 10);
  Plan prepared = bench.queue.prepare(graph);
  bench.queue.submit(prepared);
  prepared.set(second, 1, 100);
  bench.queue.submit(prepared);
  return check(bench, values, [](Word) { return 112; });
}

std::string two_queues(Bench& bench) {
  const Kernel add = bench.kernels.kernel("add");
  const auto values = bench.gpu.alloc<Word>(items);
  Queue other = bench.gpu.queue(bench.queue.protocol());
  for (int round = 0; round < 10; ++round) {
    other.after(bench.queue.fence());
    other.launch(add, {.items = {items}}, values, 1);
    bench.queue.after(other.fence());
    bench.queue.launch(add, {.items = {items}}, values, 2);
  }
  return check(bench, values, [](Word) { return 30; });
}

std::string wave_count(Bench& bench) {
  const auto values = bench.gpu.alloc<Word>(items);
  const Kernel add = bench.kernels.kernel("add");
  const Profile profile = Profiler(bench.gpu).measure(
      bench.queue, {"SQ_WAVES"}, [&] { bench.queue.launch(add, {.items = {items}}, values, 1); });
  return fmt::format("{} waves", profile["SQ_WAVES"].value);
}

}  // namespace

std::vector<Case> launch_cases() {
  const std::string right(right_values);
  return {
      {"launch", right, one_launch},
      {"partial-groups", right, partial_groups},
      {"ring-wrap", right, ring_wrap},
      {"scratch", right, scratch},
      {"lds", right, lds},
      {"wave64", right, wave64},
      {"copies", right, copies},
      {"plan", right, plan},
      {"two-queues", right, two_queues},
      {"wave-counter", fmt::format("{} waves", items / 32), wave_count},
  };
}

}  // namespace barewave::tools::selftest
