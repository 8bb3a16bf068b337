// The speed of the simulated GPU by itself, with no kernel or driver above it.
#include <benchmark/benchmark.h>

#include "rig/queues.hpp"

namespace rig {
namespace {

constexpr bool strict = true;
constexpr bool fast = false;

void matmul(benchmark::State& state, const char* target, bool rules) {
  constexpr u32 n = 256;
  Rig rig(target, {.strict = rules});
  Queue queue(rig, QueueFormat::pm4);
  const Buffer a = rig.allocate(sizeof(float) * n * n, Kind::cached);
  const Buffer b = rig.allocate(a.bytes, Kind::cached);
  const Buffer c = rig.allocate(a.bytes, Kind::cached);
  const Buffer instructions = rig.allocate(sizeof(u32));
  for (u32 index = 0; index < n * n; ++index) {
    a.at<float>(index) = static_cast<float>(index % 7);
    b.at<float>(index) = static_cast<float>(index % 5);
  }
  const Launch launch{rig.kernel("matmul"),
                      rig.arguments({c.address, a.address, b.address, n, instructions.address}),
                      {n, n, 1},
                      {16, 16, 1}};

  for ([[maybe_unused]] auto iteration : state) {
    queue.launch(launch);
    if (!queue.finish()) return state.SkipWithError("the queue hangs");
  }

  for (u32 index = 0; index < n * n; ++index) {
    float sum = 0;
    for (u32 k = 0; k < n; ++k)
      sum += a.at<float>(index / n * n + k) * b.at<float>(k * n + index % n);
    if (c.at<float>(index) != sum) return state.SkipWithError("the product is wrong");
  }
  constexpr u32 waves = n * n / 32;
  state.counters["wave_instructions"] = {static_cast<double>(waves * instructions.at()),
                                         benchmark::Counter::kIsIterationInvariantRate};
}

// From writing the packets of a one-wave launch to seeing its fence.
void round_trip(benchmark::State& state, QueueFormat format, bool rules) {
  Rig rig("gfx1100", {.strict = rules});
  Queue queue(rig, format);
  const Buffer values = rig.allocate(4096, Kind::cached);
  const Launch launch{rig.kernel("increment"), rig.arguments({values.address}), {32, 1, 1}};
  for ([[maybe_unused]] auto iteration : state) {
    queue.launch(launch);
    if (!queue.finish()) return state.SkipWithError("the queue hangs");
  }
  if (values.at() != state.iterations()) state.SkipWithError("launches were lost");
}

// The time is the clock's, and the CPU column adds up every thread.
void in_ms(benchmark::internal::Benchmark* benchmark) {
  benchmark->UseRealTime()->MeasureProcessCPUTime()->Unit(benchmark::kMillisecond);
}
void in_us(benchmark::internal::Benchmark* benchmark) {
  benchmark->Apply(in_ms)->Unit(benchmark::kMicrosecond);
}

BENCHMARK_CAPTURE(matmul, gfx1100_fast, "gfx1100", fast)->Apply(in_ms);
BENCHMARK_CAPTURE(matmul, gfx1100_strict, "gfx1100", strict)->Apply(in_ms);
BENCHMARK_CAPTURE(matmul, gfx1201_fast, "gfx1201", fast)->Apply(in_ms);
BENCHMARK_CAPTURE(matmul, gfx1201_strict, "gfx1201", strict)->Apply(in_ms);
BENCHMARK_CAPTURE(round_trip, pm4_fast, QueueFormat::pm4, fast)->Apply(in_us);
BENCHMARK_CAPTURE(round_trip, pm4_strict, QueueFormat::pm4, strict)->Apply(in_us);
BENCHMARK_CAPTURE(round_trip, aql_fast, QueueFormat::aql, fast)->Apply(in_us);
BENCHMARK_CAPTURE(round_trip, aql_strict, QueueFormat::aql, strict)->Apply(in_us);

}  // namespace
}  // namespace rig
