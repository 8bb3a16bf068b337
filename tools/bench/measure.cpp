#include "bench/measure.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <random>

#include "bench/rig.hpp"
#include "bench_kernels.hpp"
#include "fail.hpp"
#include "simulator.hpp"

namespace barewave::tools::bench {
namespace {

/// What follows `key` and any colon, on the first line that starts with it.
std::string read_value(const std::string& path, std::string_view key = {}) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with(key)) continue;
    return line.erase(0, line.find_first_not_of("\t :", key.size()));
  }
  return {};
}

Machine describe(const DeviceInfo& gpu) {
  utsname system{};
  uname(&system);
  return {
      .gpu = gpu.name,
      .target = gpu.target,
      .pci_address = gpu.pci_address,
      .compute_units = gpu.compute_units,
      .firmware = gpu.firmware_version,
      .power_level = read_value(fmt::format(
          "/sys/class/drm/renderD{}/device/power_dpm_force_performance_level", gpu.render_minor)),
      .kernel = system.release,
      .kfd = gpu.kfd_version,
      .cpu = read_value("/proc/cpuinfo", "model name"),
      .barewave = BAREWAVE_VERSION};
}

class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { show(""); }

  void show(const std::string& text) const {
    if (is_terminal_) std::fputs(("\r\033[K" + text).c_str(), stderr);
  }

 private:
  bool is_terminal_ = isatty(STDERR_FILENO) != 0;
};

struct Tally {
  const Case* which;
  Row row;
  std::vector<std::vector<double>> rounds = {};
};

// Each turn has a new queue. Idle queues would compete for the hardware's few slots, and where a
// queue and its memory land is part of the spread.
void take_turn(const Device& gpu, const Kernel& kernel, const Settings& settings, Tally& tally) {
  Rig rig(gpu, kernel, *tally.which, settings.launches);
  if (tally.rounds.empty()) tally.row.dwords = rig.count_dwords();

  rig.warm_up(1 + settings.samples / 4);
  for (double& sample : tally.rounds.emplace_back(settings.samples)) sample = rig.sample();

  const Rig::Proof proof = rig.read_counters();
  tally.row.launched += rig.launched();
  tally.row.counted += proof.counted;
  if (!proof.is_exact) {
    fail("the counters are wrong: they add up to {} after {} launches", proof.counted,
         rig.launched());
  }
}

}  // namespace

Results measure(const Device& gpu, std::span<const Case> cases, const Settings& settings) {
  const Kernel kernel = gpu.load(bench_kernels).kernel("count");
  std::vector<Tally> tallies;
  for (const Case& which : cases) tallies.push_back({&which, {.name = which.name()}});
  std::vector<std::reference_wrapper<Tally>> order(tallies.begin(), tallies.end());

  // The order changes with each round, so that drift in clocks and heat favours no row.
  std::minstd_rand shuffler;
  const ProgressLine progress;
  std::uint64_t turn = 0;
  for (std::uint64_t round = 1; round <= settings.rounds; ++round) {
    std::ranges::shuffle(order, shuffler);
    for (Tally& tally : order) {
      const RowName& name = tally.row.name;
      progress.show(fmt::format("{:3}%  round {} of {}: {}, {}, {}",
                                100 * turn++ / (settings.rounds * order.size()), round,
                                settings.rounds, name.test, name.path, name.barrier));
      try {
        if (tally.row.has_times()) take_turn(gpu, kernel, settings, tally);
      } catch (const Error& error) {
        tally.row.error = error.what();
      }
    }
  }

  Results results{.simulated = simulated(), .machine = describe(gpu.info()), .settings = settings};
  for (Tally& tally : tallies) {
    if (tally.row.has_times()) tally.row.times = Times::of(std::move(tally.rounds));
    results.rows.push_back(std::move(tally.row));
  }
  return results;
}

}  // namespace barewave::tools::bench
