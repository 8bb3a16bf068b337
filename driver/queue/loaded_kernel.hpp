// Code in GPU memory, and each kernel checked against the GPU once, so that a launch need not.
// Both are immutable.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <barewave/kernel.hpp>

#include "loader/code_object.hpp"
#include "queue/catalog.hpp"
#include "queue/context.hpp"

namespace barewave::detail {

struct ModuleState {
  ModuleState(DeviceState& device, std::span<const std::byte> file);

  std::shared_ptr<const loader::CodeObject> code;
  std::shared_ptr<Allocation> image;
  queue::Id first_kernel_id = queue::no_id;
};

}  // namespace barewave::detail

namespace barewave::queue {

/// Where the values that a kernel asks for go among its user SGPRs.
struct UserSgprs {
  std::optional<std::uint32_t> dispatch_pointer;
  std::optional<std::uint32_t> queue_pointer;
  std::optional<std::uint32_t> arguments;
  std::optional<std::uint32_t> dispatch_id;
  std::optional<std::uint32_t> private_bytes;
};

struct LoadedKernel : detail::Signature {
  LoadedKernel(std::shared_ptr<detail::ModuleState> module, const loader::KernelInfo& code);
  LoadedKernel(const LoadedKernel&) = delete;
  LoadedKernel& operator=(const LoadedKernel&) = delete;

  static const LoadedKernel& of(const detail::Signature& signature) {
    return static_cast<const LoadedKernel&>(signature);
  }
  static const LoadedKernel& of(const Kernel& kernel) { return of(kernel.signature()); }

  const detail::DeviceState& device() const { return *module->image->device; }

  std::shared_ptr<detail::ModuleState> module;
  const loader::KernelInfo& code;
  KernelInfo info;
  UserSgprs sgprs;
  std::uint32_t items_that_vgprs_allow = 0;
  std::uint32_t dynamic_lds_offset = 0;  ///< Where a launch's own LDS starts.
  bool uses_log = false;

  /// The argument block holds the explicit arguments, then the part that the driver writes.
  std::uint32_t explicit_bytes = 0;
  std::uint32_t hidden_bytes = 0;

 private:
  std::vector<detail::Parameter> parameters_;
};

}  // namespace barewave::queue
