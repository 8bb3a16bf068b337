// The errors for a launch that its kernel or its GPU cannot take.
#pragma once

#include <cstdint>

#include <barewave/launch.hpp>

#include "dispatch/loaded_kernel.hpp"

namespace barewave::dispatch {

/// Fills in the default workgroup, or throws an Error that names the limit which the launch
/// exceeds.
void require_fit(const LoadedKernel& kernel, Launch& launch);

/// The scratch that each of the kernel's waves needs. Throws if that is past the GPU's limit.
std::uint64_t scratch_wave_bytes(const LoadedKernel& kernel, std::uint32_t stack_bytes);

}  // namespace barewave::dispatch
