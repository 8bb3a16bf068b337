#include "element_type.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <concepts>
#include <cstring>

#include <barewave/error.hpp>

namespace barewave::tools {
namespace {

/// `Parsed` is the type that the standard library can read and print a `Stored` as.
template <class Stored, class Parsed>
void parse(std::string_view text, std::byte* element) {
  const char* const end = text.data() + text.size();
  Parsed value{};
  std::from_chars_result result{};
  if constexpr (std::integral<Parsed>) {
    const bool is_hex = text.starts_with("0x") || text.starts_with("0X");
    result = std::from_chars(text.data() + (is_hex ? 2 : 0), end, value, is_hex ? 16 : 10);
  } else {
    result = std::from_chars(text.data(), end, value);
  }
  const auto stored = static_cast<Stored>(value);
  const bool overflowed = std::isinf(static_cast<Parsed>(stored)) && !std::isinf(value);
  if (result.ec == std::errc::result_out_of_range || overflowed) {
    throw Error(fmt::format("{} does not fit in {} bits", text, 8 * sizeof(Stored)));
  }
  if (result.ec != std::errc() || result.ptr != end) {
    const char* wanted = std::unsigned_integral<Parsed> ? "an unsigned integer"
                         : std::integral<Parsed>        ? "an integer"
                                                        : "a number";
    throw Error(fmt::format("'{}' is not {}", text, wanted));
  }
  std::memcpy(element, &stored, sizeof stored);
}

template <class Stored, class Shown, class Parsed = Stored>
constexpr ElementType make_type(std::string_view name) {
  return {.name = name,
          .bytes = sizeof(Stored),
          .parse = parse<Stored, Parsed>,
          .store_index =
              [](std::size_t index, std::byte* element) {
                const auto value = static_cast<Stored>(index);
                std::memcpy(element, &value, sizeof value);
              },
          .load =
              [](const std::byte* element) {
                Stored value;
                std::memcpy(&value, element, sizeof value);
                return Number(static_cast<Shown>(value));
              }};
}

constexpr std::array types{
    make_type<std::int8_t, std::int64_t>("i8"),
    make_type<std::uint8_t, std::uint64_t>("u8"),
    make_type<std::int16_t, std::int64_t>("i16"),
    make_type<std::uint16_t, std::uint64_t>("u16"),
    make_type<std::int32_t, std::int64_t>("i32"),
    make_type<std::uint32_t, std::uint64_t>("u32"),
    make_type<std::int64_t, std::int64_t>("i64"),
    make_type<std::uint64_t, std::uint64_t>("u64"),
    make_type<_Float16, float, float>("f16"),
    make_type<float, float>("f32"),
    make_type<double, double>("f64"),
};

}  // namespace

const ElementType& element_type(std::string_view name) {
  const auto* type = std::ranges::find(types, name, &ElementType::name);
  if (type != types.end()) return *type;
  throw Error(
      fmt::format("there is no type '{}': use i8 to i64, u8 to u64, f16, f32 or f64", name));
}

}  // namespace barewave::tools
