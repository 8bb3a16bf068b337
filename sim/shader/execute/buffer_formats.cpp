#include "shader/execute/buffer_formats.hpp"

#include <algorithm>

#include "shader/execute/floats.hpp"

namespace sim::shader {
namespace {

using Number = BufferFormat::Number;

// Formats are numbered from 1: each layout in turn, with the number types that it comes in.
struct FormatFamily {
  std::array<u8, 4> widths;
  u8 numbers;  // A bit for each Number.
};

constexpr u8 no_floats = 0b0111111;
constexpr u8 every_number = 0b1111111;
constexpr u8 unconverted = 0b1110000;
constexpr u8 only_floats = 0b1000000;
constexpr u8 not_scaled = 0b0110011;

constexpr std::array<FormatFamily, 14> families{{
    {{8}, no_floats},
    {{16}, every_number},
    {{8, 8}, no_floats},
    {{32}, unconverted},
    {{16, 16}, every_number},
    {{11, 11, 10}, only_floats},
    {{10, 11, 11}, only_floats},
    {{2, 10, 10, 10}, not_scaled},
    {{10, 10, 10, 2}, no_floats},
    {{8, 8, 8, 8}, no_floats},
    {{32, 32}, unconverted},
    {{16, 16, 16, 16}, every_number},
    {{32, 32, 32}, unconverted},
    {{32, 32, 32, 32}, unconverted},
}};

bool is_signed(Number number) {
  return number == Number::snorm || number == Number::sscaled || number == Number::sint;
}

double largest(Number number, unsigned width) {
  return static_cast<double>(low_bits(is_signed(number) ? width - 1 : width));
}

// The 10- and 11-bit floats have no sign.
SmallFormat small_float(unsigned width) { return {5, width == 16 ? 10 : width - 5}; }

u32 decode_component(u32 field, unsigned width, Number number) {
  if (width == 32) return field;
  const i64 integer = is_signed(number) ? sign_extend(field, width) : field;
  const auto value = static_cast<double>(integer);
  switch (number) {
    case Number::unorm:
    case Number::snorm:
      return to_bits(static_cast<float>(std::max(value / largest(number, width), -1.0)));
    case Number::uscaled:
    case Number::sscaled: return to_bits(static_cast<float>(value));
    case Number::floating: return to_bits(widen(field, small_float(width)));
    default: return static_cast<u32>(integer);
  }
}

u32 encode_component(u32 component, unsigned width, Number number) {
  if (width == 32) return component;
  double value = from_bits<float>(component);
  if (number == Number::floating) {
    return narrow(width != 16 && value < 0 ? 0 : value, small_float(width));
  }
  if (number == Number::uint) value = component;
  if (number == Number::sint) value = static_cast<i32>(component);
  const double most = largest(number, width);
  const double least = is_signed(number) ? -most - 1 : 0;
  if (number == Number::unorm || number == Number::snorm)
    value = ::roundeven(std::clamp(value, -1.0, 1.0) * most);
  return is_nan(value) ? 0 : static_cast<u32>(static_cast<i64>(std::clamp(value, least, most)));
}

}  // namespace

std::optional<BufferFormat> BufferFormat::find(unsigned number) {
  unsigned next = 1;
  for (const FormatFamily& family : families) {
    for (unsigned type : SetBits(family.numbers)) {
      if (next++ == number) return BufferFormat{family.widths, static_cast<Number>(type)};
    }
  }
  return std::nullopt;
}

std::array<u32, 4> BufferFormat::decode(const std::array<u32, 4>& element) const {
  std::array<u32, 4> components{};
  unsigned position = 0;
  for (unsigned i = 0; i < 4 && widths[i] != 0; position += widths[i++]) {
    const u32 field = bits(element[position / 32] >> position % 32, widths[i] - 1U, 0);
    components[i] = decode_component(field, widths[i], number);
  }
  return components;
}

std::array<u32, 4> BufferFormat::encode(const std::array<u32, 4>& components) const {
  std::array<u32, 4> element{};
  unsigned position = 0;
  for (unsigned i = 0; i < 4 && widths[i] != 0; position += widths[i++]) {
    const u32 field = bits(encode_component(components[i], widths[i], number), widths[i] - 1U, 0);
    element[position / 32] |= field << position % 32;
  }
  return element;
}

}  // namespace sim::shader
