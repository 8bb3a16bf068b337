#include "device/gpu.hpp"

#include <algorithm>
#include <mutex>

#include "fail.hpp"

namespace barewave::device {

Gpu::Gpu(const Candidate& candidate, DeviceInfo info, Traps traps)
    : kfd(kfd::Process::current().gpu(candidate.node)),
      watcher(Watcher::of(kfd.process)),
      target(*candidate.target),
      info(std::move(info)) {
  watcher.poll();
  require_usable();
  if (!arch::has_priv_erratum(target, kfd.node.arrays_per_engine)) return;

  if (traps == Traps::handler && !this->info.unreported_exceptions.empty()) {
    fail("Traps::handler: {}", this->info.unreported_exceptions);
  }
  trap_mode_ = share_trap_mode(kfd.process, traps);
  require(traps);
}

std::shared_ptr<Gpu::TrapMode> Gpu::share_trap_mode(kfd::Process& process, Traps traps) {
  static std::mutex mutex;
  static std::weak_ptr<TrapMode> shared;
  static const kfd::Process* shared_in = nullptr;

  const std::scoped_lock lock(mutex);
  auto mode = shared_in == &process ? shared.lock() : nullptr;
  if (!mode) {
    mode = std::make_shared<TrapMode>();
    if (traps == Traps::handler) mode->emplace(process);
    shared = mode;
    shared_in = &process;
  }
  return mode;
}

void Gpu::require(Traps traps) const {
  if (traps == Traps::handler && !runs_trap_handler()) {
    fail(
        "Traps::handler must be asked for first: this process has a GPU open without it, through "
        "a device, queue, module or buffer");
  }
}

void Gpu::require_own_process() const {
  if (is_inherited()) {
    fail("this GPU handle belongs to the parent process; after fork, open the device again");
  }
}

void Gpu::require_usable() const {
  require_own_process();
  if (const auto lost = loss()) {
    fail("the GPU is lost to this process after {}; only a new process can use it",
         lost->faulting_page ? fmt::format("a memory fault at page {:#x}", *lost->faulting_page)
                             : "a GPU reset");
  }
}

std::chrono::nanoseconds Gpu::time_of(std::uint64_t ticks) const {
  constexpr std::uint64_t per_second = std::nano::den;
  const std::uint64_t hz = info.timestamp_hz;
  return std::chrono::nanoseconds(ticks / hz * per_second + ticks % hz * per_second / hz);
}

arch::SaveAreaSizes Gpu::save_area_sizes() const {
  arch::SaveAreaSizes sizes = arch::save_area_sizes(target, kfd.node.compute_units);
  // The stack must be exactly the kernel's size. The whole may be larger, and some kernels have
  // asked for too little.
  if (kfd.node.control_stack_bytes != 0) sizes.control_stack_bytes = kfd.node.control_stack_bytes;
  sizes.save_bytes = std::max(sizes.save_bytes, kfd.node.save_area_bytes);
  return sizes;
}

}  // namespace barewave::device
