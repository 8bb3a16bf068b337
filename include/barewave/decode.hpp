// Reads PM4, AQL and SDMA command streams. Needs no GPU, and may be called from any thread.
// Any input is safe: what is wrong with a packet is reported in the packet, never thrown.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <barewave/export.hpp>
#include <barewave/registers.hpp>

namespace barewave {

struct PacketField {
  std::string name;  ///< Lower case, or the name of a register that the packet writes.
  std::uint64_t value = 0;
  std::string note;  ///< What a register's value means.
};

struct BAREWAVE_API Packet {
  std::size_t offset = 0;  ///< In dwords, from the start of the stream.
  std::size_t dwords = 0;  ///< The length that the header claims. A run of padding is one packet.
  std::string name;        ///< "DISPATCH_DIRECT"
  std::string summary;     ///< One line: "1024 x 1 x 1 work-items, wave32".
  std::string problem;     ///< Empty unless the packet is cut short, unknown or malformed.
  std::vector<PacketField> fields;
  std::vector<PacketField> registers;  ///< The registers that it writes, in order.

  /// The value of a field or of a written register.
  std::optional<std::uint64_t> find(std::string_view field) const;
};

BAREWAVE_API std::vector<Packet> decode_pm4(std::span<const std::uint32_t> stream,
                                            Family family = Family::gfx11);
BAREWAVE_API std::vector<Packet> decode_aql(std::span<const std::uint32_t> stream);
BAREWAVE_API std::vector<Packet> decode_sdma(std::span<const std::uint32_t> stream);

/// A listing with a line for each packet and each register, after its offset in bytes.
BAREWAVE_API std::string to_string(std::span<const Packet> packets);

}  // namespace barewave
