// One function for each parser, for libFuzzer and for the seeded pass alike.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace fuzz {

using Seeds = std::vector<std::string>;

struct Target {
  std::string_view name;
  /// Parses the input and checks what the parser promises about its result.
  void (*parse)(std::string_view input);
  /// Sound inputs, to start mutating from.
  Seeds (*seeds)();

  /// False if the parser refused with a `bw::Error`. Anything else that it throws is a bug.
  bool accepts(std::string_view input) const;
};

extern const std::span<const Target> targets;

Seeds code_object_seeds();
Seeds bundle_seeds();
Seeds packet_seeds();
Seeds save_area_seeds();
Seeds dump_seeds();
Seeds firmware_seeds();

}  // namespace fuzz
