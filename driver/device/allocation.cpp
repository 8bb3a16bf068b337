#include "device/allocation.hpp"

#include "device/device_state.hpp"

namespace barewave::detail {

Allocation::~Allocation() {
  if (device->is_inherited()) {
    static_cast<void>(resource.release());  // NOLINT(bugprone-unused-return-value): the parent's.
    return;
  }
  if (host != nullptr) device->host_buffers.remove(*this);
  device->reclaimer.retire(std::move(resource));
}

Region Allocation::region() {
  return {.address = address(),
          .device_tag = device->tag,
          .host = host,
          .bytes = resource->bytes,
          .memory = host != nullptr ? Memory::host : Memory::device,
          .owner = shared_from_this(),
          .is_mapped = device->kfd.process.is_own_flag(),
          .is_address_taken = &resource->is_address_taken};
}

}  // namespace barewave::detail
