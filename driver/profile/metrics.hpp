// From the names that a user asks for to the events of each pass, and from their counts to figures.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <barewave/profile.hpp>

#include "profile/chip.hpp"

namespace barewave::profile {

/// A counter or a derived figure: a weighted sum of counts, or one such sum over another. All of
/// its counts come from one pass, so that they describe the same run.
struct Metric {
  struct Term {
    Selection selection;
    std::uint16_t weight;
    bool divides;
  };

  const char* name;
  bool is_derived;
  std::vector<Term> terms;
  std::size_t pass = 0;
};

struct Schedule {
  /// Throws for an unknown name, and for a set that needs more passes than `options` allow.
  Schedule(const arch::Target& target, std::span<const std::string> names,
           const ProfileOptions& options);

  /// `readings` has an entry for each pass.
  std::vector<Counter> evaluate(const Chip& chip, std::span<const Readings> readings) const;

  std::vector<Pass> passes;
  std::vector<Metric> metrics;
};

}  // namespace barewave::profile
