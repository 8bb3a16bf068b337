// The same sources, built in several ways.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

struct Build {
  std::string_view name;
  std::span<const std::byte> code;
};

/// arithmetic.c and cooperative.c at each optimisation level and wave size.
extern const std::vector<Build> optimisation_builds;
/// The language.* files, by each compiler and in each code object version.
extern const std::vector<Build> format_builds;
