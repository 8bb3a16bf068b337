#include "check/origin.hpp"

#include <fmt/core.h>

namespace sim {

std::string describe(const Origin& origin) {
  std::string text = origin.packet;
  if (origin.kernel != 0) text += fmt::format(" of the kernel at {:#x}", origin.kernel);
  if (origin.buffer_address != 0) {
    text += fmt::format(" in an indirect buffer at {:#x}", origin.buffer_address);
  }
  if (!text.empty()) text += ", ";
  return text + fmt::format("ring dword {} of the {} queue with doorbell {}", origin.ring_position,
                            origin.queue_format, origin.queue);
}

std::string describe(const Origin& origin, u64 pc) {
  return fmt::format("instruction at {:#x}; {}", pc, describe(origin));
}

}  // namespace sim
