// What the three decoders share. They repeat the encoders' constants on purpose: a round trip
// through one table would hide a mistake in it.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include <barewave/decode.hpp>

#include "arch/bits.hpp"

namespace barewave::decoding {

using Dwords = std::span<const std::uint32_t>;

/// Reads one packet's fields and notes each in the packet. Dword 0 is the header. A field that lies
/// past the end reads as 0 and is not noted.
class PacketReader {
 public:
  PacketReader(Dwords stream, std::size_t offset, std::size_t dwords, std::string_view name);

  Dwords words() const { return words_; }
  Packet& packet() { return packet_; }

  std::uint32_t bits(std::string_view name, std::size_t index, arch::Field field);
  std::uint32_t dword(std::string_view name, std::size_t index);
  /// Two dwords, low one first, without the bits in `ignored`.
  std::uint64_t qword(std::string_view name, std::size_t index, std::uint64_t ignored = 0);

  /// Gives up the packet. One that lacked a field lists what it had in place of `summary`.
  Packet finish(std::string summary);

 private:
  Dwords words_;
  Packet packet_;
  bool lacked_field_ = false;
};

/// Notes the rest of a packet as plain dwords, and shows the first few.
std::string data_from(PacketReader& reader, std::size_t first);

/// How many dwords from `offset` on have the same value.
std::size_t run_length(Dwords stream, std::size_t offset);

/// The name at `index`, or the number where there is none.
std::string choose(std::initializer_list<const char*> names, std::uint32_t index);

/// The condition of a PM4 or SDMA poll: "[0x1000] & 0xff >= 3".
std::string poll_condition(std::string_view place, std::uint32_t function, std::uint64_t reference,
                           std::uint64_t mask, std::uint64_t full_mask);

/// The cache actions of a GCR_CNTL value: "write back L2; invalidate scalar, vector".
std::string cache_actions(std::uint32_t gcr_control);

/// "1 dword", "3 dwords".
std::string count_of(std::uint64_t count, std::string_view noun);

}  // namespace barewave::decoding
