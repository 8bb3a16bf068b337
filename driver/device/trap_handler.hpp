// barewave's trap handler on one GPU, installed for as long as this object lives.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include <barewave/device.hpp>

#include "arch/target.hpp"
#include "fault/trap_area.hpp"
#include "kfd/memory.hpp"

namespace barewave::device {

class TrapHandler {
 public:
  TrapHandler(kfd::Gpu& gpu, const arch::Target& target, const DeviceInfo& info, Traps traps);
  TrapHandler(const TrapHandler&) = delete;
  TrapHandler& operator=(const TrapHandler&) = delete;
  ~TrapHandler();

  /// Whether waves reach it.
  bool runs() const { return !needs_privileged_waves(); }
  /// True where Linux leaves traps off to work around an erratum.
  bool needs_privileged_waves() const { return attachment_ && !attachment_->has_value(); }
  /// Throws if the GPU, being open already, cannot have the traps that are asked for.
  void require(Traps traps) const;

  std::uint64_t address() const { return code_.address(); }
  fault::TrapArea& area() const { return *area_.data<fault::TrapArea>(); }

 private:
  /// Attaching turns traps on for all of the process's GPUs that have them off, so those share one
  /// choice.
  using Attachment = std::optional<kfd::SelfAttachment>;
  static std::shared_ptr<Attachment> share_attachment(kfd::Process& process, Traps traps);

  kfd::Gpu& gpu_;
  std::shared_ptr<Attachment> attachment_;  ///< Null on a GPU whose traps are always on.
  kfd::Block code_;
  kfd::Block area_;
};

}  // namespace barewave::device
