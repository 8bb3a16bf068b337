#pragma once

#include <cstdint>
#include <string_view>

namespace barewave::decoding {

/// Empty for an opcode that no packet has.
std::string_view pm4_opcode_name(std::uint32_t opcode);

/// The name of a six-bit event type.
std::string_view pm4_event_name(std::uint32_t type);

}  // namespace barewave::decoding
