// A GPU's performance level, and whether its graphics core is powered. Thread-safe.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

#include "file.hpp"
#include "machine/card.hpp"
#include "machine/options.hpp"

namespace sim::kfd {

/// The AMDGPU_CTX_STABLE_PSTATE that a render context holds, or 0, and the level beneath it.
class PowerState {
 public:
  /// Linux remembers no forced level under a stable state, and comes back to `auto`.
  PowerState& operator=(std::uint32_t stable_state) {
    if (stable_state_.exchange(stable_state) != stable_state) forced_level = ForcedLevel::automatic;
    return *this;
  }
  operator std::uint32_t() const { return stable_state_; }

  std::atomic<ForcedLevel> forced_level = options().forced_level;

 private:
  std::atomic<std::uint32_t> stable_state_ = 0;
};

// sysfs's power_dpm_force_performance_level. What is written takes effect when the file is closed.
std::string performance_level_text(const Card& card);
std::shared_ptr<File> open_performance_level(const Card& card);

/// debugfs's amdgpu_gfxoff. A dword of 0 holds the core on, and any other gives one hold back.
std::shared_ptr<File> open_gfxoff(const Card& card);

/// An idle graphics core is off unless it is held on, and its registers then read as all ones.
bool is_powered(const Card& card);

}  // namespace sim::kfd
