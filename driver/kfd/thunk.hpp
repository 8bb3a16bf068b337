// Turns libhsakmt's status codes into errors.
#pragma once

#include <hsakmt.h>

#include <string>
#include <string_view>

#include "fail.hpp"

namespace barewave::kfd {

inline std::string describe(HSAKMT_STATUS status) {
  if (status == HSAKMT_STATUS_NO_MEMORY) return "out of memory";
  return fmt::format("libhsakmt status {}", static_cast<int>(status));
}

inline void check(HSAKMT_STATUS status, std::string_view what) {
  if (status != HSAKMT_STATUS_SUCCESS) fail("{} failed: {}", what, describe(status));
}

}  // namespace barewave::kfd
