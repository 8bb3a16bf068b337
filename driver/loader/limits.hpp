// What the loader refuses to exceed. docs/kernels.md states the same figures.
#pragma once

#include <cstdint>

namespace barewave::loader {

inline constexpr std::uint64_t mebibyte = 1 << 20;

/// All the compressed bundles of one file together.
inline constexpr std::uint64_t max_unpacked_bytes = 2048 * mebibyte;
/// Code, constants and device variables.
inline constexpr std::uint64_t max_image_bytes = 2048 * mebibyte;
/// All the symbol names of one ELF file together.
inline constexpr std::uint64_t max_name_bytes = 256 * mebibyte;
/// A kernel's arguments, hidden ones included.
inline constexpr std::uint32_t max_kernarg_bytes = 8192;

}  // namespace barewave::loader
