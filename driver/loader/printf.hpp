#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace barewave::loader {

/// Formats what a kernel passed to `bw_printf`. `strings` is the format and then the string of each
/// %s, separated by zero bytes. Integers come extended to 64 bits, and floats as doubles. A
/// conversion that is unknown, or lacks its argument, is copied as it stands.
std::string format_printf(std::string_view strings, std::span<const std::uint64_t> arguments);

}  // namespace barewave::loader
