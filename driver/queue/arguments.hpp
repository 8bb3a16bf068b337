// Checking and converting a kernel's explicit arguments.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <barewave/detail/arguments.hpp>

#include "queue/loaded_kernel.hpp"

namespace barewave::queue {

/// The parameters that `arguments` go to. A kernel without metadata takes whatever fits, each at
/// its natural alignment. Throws if the count is wrong.
std::vector<ParameterInfo> parameters_for(const LoadedKernel& kernel,
                                          std::span<const detail::Argument> arguments);

/// Stores one argument in the kernel's argument block, or throws and leaves the block alone.
void store_argument(std::byte* block, const LoadedKernel& kernel, const ParameterInfo& parameter,
                    std::size_t index, const detail::Argument& argument);

/// Stores explicit arguments that the caller has laid out.
void store_packed(std::byte* block, const LoadedKernel& kernel, std::span<const std::byte> packed);

}  // namespace barewave::queue
