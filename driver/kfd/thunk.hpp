// Starts libhsakmt, and turns its status codes into errors.
#pragma once

#include <hsakmt.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "fail.hpp"
#include "kfd/system.hpp"
#include "kfd/topology.hpp"

namespace barewave::kfd {

/// Gives libhsakmt's number of nodes. It may be called again after a failure, by one thread at a
/// time.
std::uint32_t start_thunk(const File& kfd, std::span<const Node> gpus);

[[noreturn]] void fail_for_other_client();

inline std::string describe(HSAKMT_STATUS status) {
  if (status == HSAKMT_STATUS_NO_MEMORY) return "out of memory";
  return fmt::format("libhsakmt status {}", static_cast<int>(status));
}

inline void check(HSAKMT_STATUS status, std::string_view what) {
  if (status != HSAKMT_STATUS_SUCCESS) fail("{} failed: {}", what, describe(status));
}

}  // namespace barewave::kfd
