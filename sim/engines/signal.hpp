// What firmware does with an amd_signal_t. Everything here may throw VmFault.
#pragma once

#include <optional>

#include "engines/hardware.hpp"

namespace sim {

/// Whether a handle names a signal structure, rather than its value or something else.
bool is_signal(Hardware& hardware, u64 handle);

u64 signal_value_address(u64 handle);

/// Subtracts 1 and wakes the host. With a start time, it first writes both timestamps.
void complete_signal(Hardware& hardware, u64 handle, std::optional<u64> start_time);

/// Stores a value and wakes the host.
void set_signal(Hardware& hardware, u64 handle, u64 value);

}  // namespace sim
