#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "device/device_state.hpp"
#include "loader/code_object.hpp"

namespace barewave::detail {

/// A code object in GPU memory. It is immutable.
struct ModuleState {
  /// Loads the user's code, into VRAM.
  ModuleState(DeviceState& device, std::span<const std::byte> file);
  /// Loads the driver's code for one queue, into system memory so that it works with VRAM full.
  ModuleState(DeviceState& device, std::span<const std::byte> file, memory::QueueId queue);

  DeviceState& device() const { return *image->device; }

  std::shared_ptr<const loader::CodeObject> code;
  std::shared_ptr<Allocation> image;
  device::Id first_kernel_id = device::no_id;
};

}  // namespace barewave::detail
