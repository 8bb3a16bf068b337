// What profiling needs from the graphics side of the kernel driver, through libdrm_amdgpu.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <span>

#include "kfd/forced_level.hpp"

struct amdgpu_bo;
struct amdgpu_bo_list;
struct amdgpu_context;
struct amdgpu_device;
struct amdgpu_va;

namespace barewave::kfd {

/// A context that holds a GPU in its stable power state. The kernel ends that state when the
/// context goes, also if the process dies.
class RenderContext {
 public:
  explicit RenderContext(std::uint32_t render_minor);
  RenderContext(const RenderContext&) = delete;
  RenderContext& operator=(const RenderContext&) = delete;
  ~RenderContext();

  std::uint32_t l2_blocks() const;

 private:
  friend class ReservedSpace;

  RenderContext();

  pid_t owner_;
  ForcedLevel former_level_;
  amdgpu_device* device_ = nullptr;
  amdgpu_context* context_ = nullptr;
};

/// Zeroed system memory in a VM that has a reserved VMID, and a way to run PM4 in that VM.
class ReservedSpace {
 public:
  ReservedSpace(const RenderContext& context, std::size_t bytes);
  ReservedSpace(const ReservedSpace&) = delete;
  ReservedSpace& operator=(const ReservedSpace&) = delete;
  ~ReservedSpace();

  std::uint64_t address() const { return address_ + command_bytes; }
  const void* data() const { return static_cast<std::byte*>(memory_) + command_bytes; }

  // Both run a job on the kernel's compute ring, and wait for it. From `start` until a `stop` that
  // succeeds, the GPU may write to the memory, so the destructor leaves it and the VMID in place.
  void start(std::span<const std::uint32_t> pm4);
  void stop(std::span<const std::uint32_t> pm4);

 private:
  static constexpr std::size_t command_bytes = 64 << 10;

  explicit ReservedSpace(const RenderContext& context) : context_(context) {}

  /// Gives the job's sequence number.
  std::uint64_t submit(std::span<const std::uint32_t> pm4);
  void wait(std::uint64_t job) const;

  const RenderContext& context_;
  bool has_vmid_ = false;
  bool is_in_use_ = false;
  amdgpu_bo* buffer_ = nullptr;
  amdgpu_bo_list* list_ = nullptr;
  amdgpu_va* range_ = nullptr;
  std::uint64_t address_ = 0;
  void* memory_ = nullptr;
};

}  // namespace barewave::kfd
