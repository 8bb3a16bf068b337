// Runtime enable and the debug interface, after Linux's kfd_debug.c. A process can debug only
// itself. The caller holds the process's mutex.
#pragma once

#include <cstdint>

#include "abi.hpp"

namespace sim::kfd {

struct Process;

void enable_runtime(Process& process, abi::RuntimeEnable& arguments);
int debug_trap(Process& process, abi::DebugTrap& arguments);

/// If a debugger is attached, adds exceptions to `status`, the word of the queue, device or process
/// that raised them. Returns whether the debugger has subscribed to any.
bool tell_debugger(Process& process, std::uint64_t exceptions, std::uint64_t* status);

}  // namespace sim::kfd
