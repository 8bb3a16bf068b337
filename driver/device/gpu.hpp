// An open GPU: what it is, how its traps are set up, and whether it still works. Any thread may use
// it.
#pragma once

#include <memory>
#include <optional>

#include <barewave/device.hpp>

#include "arch/compute.hpp"
#include "arch/target.hpp"
#include "device/discovery.hpp"
#include "device/watcher.hpp"
#include "kfd/process.hpp"

namespace barewave::device {

class Gpu {
 public:
  Gpu(const Candidate& candidate, DeviceInfo info, Traps traps);

  kfd::Gpu& kfd;
  Watcher& watcher;
  const arch::Target& target;
  const DeviceInfo info;

  /// Where this is false, PM4 launches are privileged instead.
  bool runs_trap_handler() const { return !trap_mode_ || is_self_attached(); }
  bool is_self_attached() const { return trap_mode_ && trap_mode_->has_value(); }
  /// Throws if the GPU, being open already, cannot have the traps that are asked for.
  void require(Traps traps) const;

  bool is_inherited() const { return kfd.process.is_inherited(); }
  std::optional<Loss> loss() const { return watcher.loss(kfd.node.gpu_id); }
  void require_own_process() const;
  /// Throws in a forked child, and once the GPU is known to be lost.
  void require_usable() const;

  std::chrono::nanoseconds time_of(std::uint64_t ticks) const;
  arch::SaveAreaSizes save_area_sizes() const;

 private:
  /// Attaching turns traps on for all of the process's GPUs that have them off, so those share one
  /// mode. Null on other GPUs.
  using TrapMode = std::optional<kfd::SelfAttachment>;
  static std::shared_ptr<TrapMode> share_trap_mode(kfd::Process& process, Traps traps);

  std::shared_ptr<TrapMode> trap_mode_;
};

}  // namespace barewave::device
