// Whether its kernel and its GPU can take a launch.
#pragma once

#include <immintrin.h>

#include <algorithm>
#include <cstdint>
#include <tuple>

#include <barewave/launch.hpp>

#include "dispatch/loaded_kernel.hpp"

namespace barewave::dispatch {

inline Extent default_group(const LoadedKernel& kernel, std::uint32_t items_along_x) {
  constexpr std::uint32_t usual_items = 256;
  Extent group;
  if (kernel.code.required_group) {
    std::tie(group.x, group.y, group.z) = std::tuple_cat(*kernel.code.required_group);
  } else {
    group.x = std::min({items_along_x, usual_items, kernel.most_group_items});
    group.y = group.z = 1;
  }
  return group;
}

[[gnu::target("avx2")]] inline bool is_within(const LaunchLimits& limits, const Launch& launch) {
  const __m256i biased =
      _mm256_add_epi32(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(&launch)),
                       _mm256_loadu_si256(reinterpret_cast<const __m256i*>(&limits.bias)));
  const __m256i past = _mm256_cmpgt_epi32(
      biased, _mm256_loadu_si256(reinterpret_cast<const __m256i*>(&limits.most)));
  return _mm256_testz_si256(past, past) != 0;
}

enum class Shape { one_dimension, any };

/// Like `require_fit`, but only says whether the launch fits and has this shape.
template <Shape Expected>
[[gnu::target("avx2")]] bool complete_and_check(const LoadedKernel& kernel, Launch& launch) {
  if (launch.group.x == 0) launch.group = default_group(kernel, launch.items.x);
  if constexpr (Expected == Shape::one_dimension) {
    return is_within(kernel.limits_in_one_dimension, launch);
  } else {
    return is_within(kernel.limits, launch) &&
           launch.group.x * launch.group.y * launch.group.z <= kernel.most_group_items;
  }
}

/// Fills in the default workgroup, or throws an Error that names the limit which the launch
/// exceeds.
void require_fit(const LoadedKernel& kernel, Launch& launch);

/// The scratch that each of the kernel's waves needs. Throws if that is past the GPU's limit.
std::uint64_t scratch_wave_bytes(const LoadedKernel& kernel, std::uint32_t stack_bytes);

}  // namespace barewave::dispatch
