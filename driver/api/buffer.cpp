#include <barewave/buffer.hpp>

#include "device/device_state.hpp"
#include "fail.hpp"

namespace barewave::detail {

void throw_out_of_cpu_reach(const Region& region) {
  if (!region.owner) fail("this buffer is empty or has been moved from");
  region.owner->device->require_own_process();
  fail("the CPU cannot reach a buffer in Memory::device; use Queue::copy");
}

Region subregion(const Region& region, std::size_t first, std::size_t count,
                 std::size_t element_bytes) {
  const std::size_t size = region.bytes / element_bytes;
  if (first > size || count > size - first) {
    fail("a view of {} elements from index {} does not fit in a buffer of {}", count, first, size);
  }
  Region part = region;
  part.address += first * element_bytes;
  if (part.host != nullptr) part.host += first * element_bytes;
  part.bytes = count * element_bytes;
  return part;
}

}  // namespace barewave::detail
