#include <barewave/profile.hpp>

#include <utility>

#include "fail.hpp"
#include "profile/capture.hpp"
#include "profile/metrics.hpp"
#include "queue/queue_state.hpp"

namespace barewave {
namespace {

using namespace std::chrono_literals;

void check(const ProfileOptions& options) {
  if (options.sampling == Sampling::polled && (options.period < 10us || options.period > 10s)) {
    fail("the sampling period is from 10 us to 10 s, not {} ns", options.period.count());
  }
  if (options.sampling != Sampling::spm) return;
  if (options.spm_interval < 32 || options.spm_interval > UINT16_MAX) {
    fail("the SPM interval is from 32 to 65535 clocks, not {}", options.spm_interval);
  }
  const std::size_t bytes = options.spm_ring_bytes;
  if (bytes == 0 || bytes % arch::page_bytes != 0 || bytes > std::size_t{1} << 30) {
    fail("the SPM ring is a multiple of 4 KiB, up to 1 GiB, not {} bytes", bytes);
  }
}

}  // namespace

struct Profiler::State {
  explicit State(const Device& device)
      : gpu(device),
        target(*arch::find_target(gpu.info().target)),
        context(gpu.info().render_minor),
        chip{.hardware = arch::perfmon::hardware(target.generation.isa),
             .arrays_per_engine = gpu.info().arrays_per_engine,
             .cu_bitmaps = gpu.info().cu_bitmaps,
             .l2_blocks = context.l2_blocks()} {}

  const Device gpu;
  const arch::Target& target;
  const kfd::RenderContext context;
  const profile::Chip chip;
  bool is_measuring = false;
};

Profiler::Profiler(const Device& gpu) : state_(std::make_unique<State>(gpu)) {}
Profiler::~Profiler() = default;
Profiler::Profiler(Profiler&&) noexcept = default;
Profiler& Profiler::operator=(Profiler&&) noexcept = default;

Profile Profiler::measure(Queue& queue, const std::vector<std::string>& counters,
                          const std::function<void()>& work, const ProfileOptions& options) {
  if (!state_) fail_moved_from("profiler");
  const DeviceInfo& info = state_->gpu.info();
  if (queue.state().device.info.kfd_gpu_id != info.kfd_gpu_id) {
    fail("the queue belongs to another GPU than the profiler's");
  }
  check(options);
  const profile::Schedule schedule(state_->target, counters, options);

  if (std::exchange(state_->is_measuring, true)) fail("measurements cannot be nested");
  const std::unique_ptr<bool, void (*)(bool*)> measuring(&state_->is_measuring,
                                                         [](bool* flag) { *flag = false; });
  std::vector<profile::Readings> readings(schedule.passes.size());
  for (std::size_t pass = 0; pass < readings.size(); ++pass) {
    const profile::Capture capture{.gpu = state_->gpu,
                                   .chip = state_->chip,
                                   .pass = schedule.passes[pass],
                                   .target = {queue, queue.state()},
                                   .work = work,
                                   .options = options};
    if (options.sampling == Sampling::polled) {
      Queue reader = state_->gpu.queue(Protocol::pm4, {.timeout = options.timeout});
      readings[pass] = capture.polled({reader, reader.state()});
    } else {
      readings[pass] =
          options.sampling == Sampling::spm ? capture.streamed(state_->context) : capture.totals();
    }
  }

  Profile profile{.counters = schedule.evaluate(state_->chip, readings), .passes = readings.size()};
  for (const std::uint64_t ticks : readings[0].ticks) {
    profile.times.push_back(queue.state().device.time_of(ticks));
  }
  return profile;
}

}  // namespace barewave
