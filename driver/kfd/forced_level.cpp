#include "kfd/forced_level.hpp"

#include <unistd.h>

#include <fstream>
#include <utility>

#include "fail.hpp"
#include "kfd/system.hpp"

namespace barewave::kfd {

ForcedLevel::ForcedLevel(std::uint32_t render_minor)
    : path_(fmt::format("/sys/class/drm/renderD{}/device/power_dpm_force_performance_level",
                        render_minor)) {
  std::string level;
  std::ifstream(path_) >> level;
  // These are the ones that Linux's amdgpu_ctx_get_stable_pstate can tell apart.
  if (level.empty() || level == "auto" || level.starts_with("profile_")) return;

  // The other levels come with clocks that were set separately.
  const bool is_one_word = level == "high" || level == "low";
  if (!is_one_word || !File::open(path_).is_open()) {
    fail(
        "the GPU's performance level is forced to `{}`, and profiling would leave it at `auto`; "
        "{}write `auto` to {} first",
        level, is_one_word ? "run as root, so that it can be put back, or " : "", path_);
  }
  level_ = std::move(level);
}

void ForcedLevel::restore() const noexcept {
  if (level_.empty()) return;
  const File file = File::open(path_);
  [[maybe_unused]] const ssize_t written = write(file.descriptor(), level_.data(), level_.size());
}

}  // namespace barewave::kfd
