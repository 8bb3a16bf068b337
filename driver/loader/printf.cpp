#include "loader/printf.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdio>
#include <optional>

#include <barewave/device/layouts.h>

namespace barewave::loader {
namespace {

/// The most that a width or precision is taken to be.
constexpr int max_width = 1024;

std::string_view take_front(std::string_view& text, std::size_t count) {
  const std::string_view front = text.substr(0, count);
  text.remove_prefix(front.size());
  return front;
}

std::string_view take_any_of(std::string_view& text, std::string_view characters) {
  return take_front(text, text.find_first_not_of(characters));
}

class Formatter {
 public:
  Formatter(std::string_view strings, std::span<const std::uint64_t> arguments)
      : strings_(strings), arguments_(arguments) {}

  std::string format() {
    std::string text;
    for (std::string_view rest = next_string(); !rest.empty();) {
      text += take_front(rest, rest.find('%'));
      if (rest.empty()) break;
      const std::size_t last =
          std::min(rest.find_first_not_of(BW_FORMAT_MODIFIERS, 1), rest.size());
      const std::string_view directive = take_front(rest, last + 1);
      text += convert(directive.substr(1)).value_or(std::string(directive));
    }
    return text;
  }

 private:
  std::string_view next_string() {
    const std::string_view string = take_front(strings_, strings_.find('\0'));
    take_front(strings_, 1);
    return string;
  }

  std::optional<std::uint64_t> next_argument() {
    if (next_ == arguments_.size()) return std::nullopt;
    return arguments_[next_++];
  }

  int take_width(std::string_view& directive) {
    int width = 0;
    if (directive.starts_with('*')) {
      take_front(directive, 1);
      width = static_cast<int>(next_argument().value_or(0));
    } else if (const auto digits = take_any_of(directive, "0123456789"); !digits.empty()) {
      width = max_width;  // Kept if the number is too large to parse.
      std::from_chars(digits.data(), digits.data() + digits.size(), width);
    }
    return std::clamp(width, -max_width, max_width);
  }

  std::optional<std::string> convert(std::string_view directive) {
    const std::string flags(take_any_of(directive, "-+ #0"));
    const int width = take_width(directive);
    const int precision = take_any_of(directive, ".").empty() ? -1 : take_width(directive);
    const std::string_view length = take_any_of(directive, "hljztL");
    if (directive == "%") return "%";
    const auto argument = next_argument();
    if (directive.size() != 1 || !argument) return std::nullopt;

    // The C library gets a directive that is rebuilt to match the value's type.
    const auto print = [&](const std::string& conversion, auto value) {
      const std::string format = "%" + flags + "*.*" + conversion;
      std::string text(2 * max_width, '\0');
      const int size =
          std::snprintf(text.data(), text.size(), format.c_str(), width, precision, value);
      return text.substr(0, static_cast<std::size_t>(std::max(size, 0)));
    };
    const std::string conversion(directive);
    const int unused_bits = length == "hh" ? 56 : length == "h" ? 48 : length.empty() ? 32 : 0;
    const std::uint64_t high_aligned = *argument << unused_bits;
    switch (conversion[0]) {
      case 'd':
      case 'i': return print("lld", static_cast<long long>(high_aligned) >> unused_bits);
      case 'o':
      case 'u':
      case 'x':
      case 'X':
        return print("ll" + conversion,
                     static_cast<unsigned long long>(high_aligned >> unused_bits));
      case 'c': return print("c", static_cast<int>(*argument));
      case 'p': return print("p", reinterpret_cast<void*>(*argument));
      case 's':
        return print("s", std::string(next_string().substr(0, BW_LOG_STRING_BYTES)).c_str());
      default:
        if (conversion.find_first_of("aAeEfFgG") == std::string::npos) return std::nullopt;
        return print(conversion, std::bit_cast<double>(*argument));
    }
  }

  std::string_view strings_;
  std::span<const std::uint64_t> arguments_;
  std::size_t next_ = 0;
};

}  // namespace

std::string format_printf(std::string_view strings, std::span<const std::uint64_t> arguments) {
  return Formatter(strings, arguments).format();
}

}  // namespace barewave::loader
