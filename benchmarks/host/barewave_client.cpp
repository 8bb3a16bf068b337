#include <string>
#include <utility>

#include <barewave/barewave.hpp>

#include "harness.hpp"
#include "plans.hpp"

namespace bw = barewave;
using benchmark::burst_launches;
using benchmark::items;

namespace {

struct Workload {
  Workload(const bw::Device& gpu, const bw::Module& module, bw::Protocol protocol)
      : name(protocol == bw::Protocol::pm4 ? "pm4" : "aql"),
        queue(gpu.queue(protocol)),
        kernel(module.kernel("scale_and_add")),
        x(gpu.alloc<unsigned>(items)),
        y(gpu.alloc<unsigned>(items)) {
    x[0] = 1;
  }

  [[gnu::always_inline]] void launch(const bw::Kernel& which, unsigned n) {
    queue.launch(which, {.items = {n}, .group = {items}}, y, x, 1U, n);
  }

  unsigned finish() {
    queue.wait();
    return std::exchange(y[0], 0);
  }

  std::string name;
  bw::Queue queue;
  bw::Kernel kernel;
  bw::Buffer<unsigned> x;
  bw::Buffer<unsigned> y;
  /// Not a constant, so that the compiler leaves the checks of the size in.
  unsigned size = items;
};

void measure_launches(const benchmark::Client& client, Workload& work, const bw::Kernel& other) {
  const auto measure = [&](const char* suffix, auto launch) {
    client.measure({.name = work.name + suffix,
                    .submit =
                        [&]() __attribute__((flatten)) {
                          for (unsigned index = 0; index < burst_launches; ++index) launch(index);
                        },
                    .finish = [&] { return work.finish(); }});
  };
  measure("", [&](unsigned) { work.launch(work.kernel, work.size); });
  measure("_alternating",
          [&](unsigned index) { work.launch(index % 2 == 0 ? work.kernel : other, work.size); });
  measure("_resizing", [&](unsigned index) { work.launch(work.kernel, 1 + index % work.size); });
}

void measure_replays(const benchmark::Client& client, Workload& work, unsigned length) {
  constexpr unsigned replays = 4;
  bw::Graph graph;
  for (unsigned index = 0; index < length; ++index) {
    graph.launch(work.kernel, {.items = {items}, .group = {items}}, bw::out(work.y), bw::in(work.x),
                 1U, items);
  }
  const bw::Plan plan = work.queue.prepare(graph);
  client.measure({.name = work.name + "_plan_" + std::to_string(length),
                  .submit =
                      [&] {
                        for (unsigned index = 0; index < replays; ++index) work.queue.submit(plan);
                      },
                  .finish = [&] { return work.finish(); },
                  .launches = replays * length,
                  .units = replays});
}

}  // namespace

int main(int argc, char** argv) {
  const benchmark::Client client(argc, argv);
  const bw::Device gpu = bw::Device::open();
  const bw::Module module = gpu.load(client.code_object());
  if (client.mode() == "plans") {
    benchmark::report_stream_sizes(gpu, module);
    benchmark::report_prepare_times(gpu, module);
    return 0;
  }

  for (const bw::Protocol protocol : {bw::Protocol::pm4, bw::Protocol::aql}) {
    Workload work(gpu, module, protocol);
    work.launch(work.kernel, items);
    client.started(work.finish());

    measure_launches(client, work, module.kernel("add_scaled_square"));
    measure_replays(client, work, 16);
    measure_replays(client, work, 1024);
  }
}
