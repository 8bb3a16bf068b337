// The part of a queue that `Queue::launch` reads inline. A launch like the last one is checked here
// with a few comparisons, and sent with one call.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include <barewave/detail/arguments.hpp>
#include <barewave/launch.hpp>

namespace barewave::detail {

/// The bytes of a Launch as whole words, most of which the compiler knows at the call.
struct LaunchKey {
  LaunchKey() = default;
  explicit LaunchKey(const Launch& launch)
      : words{
            join(launch.items.x, launch.items.y), join(launch.items.z, launch.group.x),
            join(launch.group.y, launch.group.z),
            join(launch.lds_bytes.value, static_cast<std::uint32_t>(launch.order) |
                                             static_cast<std::uint32_t>(launch.math_traps) << 16)} {
    static_assert(sizeof launch == sizeof words);
  }

  bool operator==(const LaunchKey& other) const {
    return words[0] == other.words[0] && words[1] == other.words[1] && words[2] == other.words[2] &&
           words[3] == other.words[3];
  }

  static std::uint64_t join(std::uint64_t low, std::uint64_t high) { return low | high << 32; }

  std::array<std::uint64_t, 4> words{};
};

struct Repeater {
  using Send = void (*)(Repeater&) noexcept;

  bool can_repeat(const Signature& kernel, const LaunchKey& launch) const {
    return kernel.id == kernel_id && submitted < limit &&
           is_open->load(std::memory_order_relaxed) && launch == key;
  }

  std::uint64_t kernel_id = 0;  ///< No kernel has id 0.
  LaunchKey key;
  std::uint64_t submitted = 0;
  std::uint64_t limit = 0;                     ///< Launches fit until `submitted` reaches this.
  const std::atomic<bool>* is_open = nullptr;  ///< False when the queue needs attention.
  std::byte* arguments = nullptr;              ///< Where the next launch's go.
  Send send = nullptr;
};

}  // namespace barewave::detail
