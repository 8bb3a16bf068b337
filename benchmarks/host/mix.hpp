// The launches that the headline figure is measured on: a seeded random mix of kernels and sizes,
// as a real program has. Every runtime's client launches the same ones.
#pragma once

#include <array>
#include <random>
#include <vector>

#include "harness.hpp"

namespace benchmark {

/// Each takes `(y, x, factor, n)`, and adds `factor * x[0]` to `y[0]`.
inline constexpr std::array mix_kernels{
    "scale_and_add",   "add_scaled_square",       "add_in_grid_stride",  "add_over_rows",
    "add_through_lds", "add_through_dynamic_lds", "add_through_scratch", "add_checked"};

/// The most that `y` and `x` must hold.
inline constexpr unsigned mix_elements = 4 * 256;

struct MixStep {
  unsigned kernel;  ///< Its index in `mix_kernels`.
  unsigned items;   ///< Along x, and a whole number of workgroups, since HIP knows no other.
  unsigned rows;
  unsigned group;
  unsigned lds_bytes;
};

inline std::vector<MixStep> make_mix() {
  constexpr unsigned over_rows = 3, dynamic_lds = 5;
  std::mt19937 random(1);
  const auto below = [&](std::size_t end) { return static_cast<unsigned>(random() % end); };
  std::vector<MixStep> steps(burst_launches);
  for (MixStep& step : steps) {
    step.kernel = below(mix_kernels.size());
    step.group = 32U << below(4);
    step.items = step.group * (1 + below(4));
    step.rows = step.kernel == over_rows ? 2 + below(3) : 1;
    step.lds_bytes = step.kernel == dynamic_lds ? step.group * 4 : 0;
  }
  return steps;
}

}  // namespace benchmark
