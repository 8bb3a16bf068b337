// Checking and converting a kernel's explicit arguments.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include <barewave/detail/arguments.hpp>

#include "dispatch/loaded_kernel.hpp"
#include "loader/limits.hpp"

namespace barewave::dispatch {

/// The parameters that `arguments` go to. A kernel without metadata takes whatever fits, each at
/// its natural alignment. Throws if the count is wrong.
std::vector<ParameterInfo> parameters_for(const LoadedKernel& kernel,
                                          std::span<const detail::Argument> arguments);

/// Stores one argument in the kernel's argument block, or throws and leaves the block alone.
void store_argument(std::byte* block, const LoadedKernel& kernel, const ParameterInfo& parameter,
                    std::size_t index, const detail::Argument& argument);

/// Room for any kernel's explicit arguments, padded as the encoder needs.
using ArgumentBytes =
    std::array<std::byte, loader::max_kernarg_bytes + detail::argument_piece_bytes>;

/// Converts and stores every argument, or throws an Error that names the first wrong one.
void store_converted(std::byte* block, const LoadedKernel& kernel,
                     std::span<const detail::Argument> arguments);

/// Stores explicit arguments that the caller has laid out.
void store_packed(std::byte* block, const LoadedKernel& kernel, std::span<const std::byte> packed);

}  // namespace barewave::dispatch
