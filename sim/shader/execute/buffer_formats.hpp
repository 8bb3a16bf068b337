// The element formats of typed buffer accesses.
#pragma once

#include <array>
#include <optional>

#include "shader/types.hpp"

namespace sim::shader {

struct BufferFormat {
  enum class Number : u8 { unorm, snorm, uscaled, sscaled, uint, sint, floating };

  // Empty for a number that names no format.
  static std::optional<BufferFormat> find(unsigned number);

  unsigned bytes() const { return (0U + widths[0] + widths[1] + widths[2] + widths[3]) / 8; }
  bool is_integer() const { return number == Number::uint || number == Number::sint; }

  // Between an element in memory and its components as registers hold them: integers or floats.
  std::array<u32, 4> decode(const std::array<u32, 4>& element) const;
  std::array<u32, 4> encode(const std::array<u32, 4>& components) const;

  std::array<u8, 4> widths;  // Of x, y, z and w, from the lowest bit up; 0 for one that is absent.
  Number number;
};

}  // namespace sim::shader
