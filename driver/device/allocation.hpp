#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include <barewave/buffer.hpp>

#include "memory/resource.hpp"

namespace barewave::detail {

class DeviceState;

/// The shared handle to a resource. Dropping the last one starts its deferred release.
struct Allocation : std::enable_shared_from_this<Allocation> {
  Allocation(std::shared_ptr<DeviceState> device, std::unique_ptr<memory::Resource> resource)
      : device(std::move(device)), resource(std::move(resource)) {}
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation();

  std::uint64_t address() const { return resource->address; }
  /// For host memory that the driver allocated, whose address is also the CPU's.
  template <class T = std::byte>
  T* data() const {
    return reinterpret_cast<T*>(address());
  }

  /// All of it, as a buffer.
  Region region();

  const std::shared_ptr<DeviceState> device;
  std::unique_ptr<memory::Resource> resource;
  std::byte* host = nullptr;  ///< Where the CPU reaches a user's buffer; null for VRAM.
};

}  // namespace barewave::detail
