// barewave sim: runs any program on a simulated machine.

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <stdexcept>

#include "command.hpp"
#include "machine/options.hpp"
#include "simulator.hpp"

namespace barewave::tools::sim_command {
namespace {

constexpr std::uint64_t seed_not_given = ~std::uint64_t{0};

struct Settings {
  std::vector<std::string> targets;
  bool fast = false;
  std::uint64_t seed = seed_not_given;
  bool small_bar = false;
  bool no_atomics = false;
  bool ignore_uncached = false;
  bool no_cwsr = false;
  bool exact_save_area = false;
  bool shared_memory = false;
  std::string old_firmware;
  std::string denied_render_node;
  std::string power_level = "auto";
  std::string kfd_version = fmt::format("1.{}", sim::default_kfd_minor);
  std::uint64_t vram_mib = 0;
  std::string obstacle;
  bool no_root = false;
  std::vector<std::string> command;
};

std::uint32_t kfd_minor(const std::string& version) {
  if (version == fmt::format("1.{}", sim::newest_kfd_minor)) return sim::newest_kfd_minor;
  for (auto minor = sim::oldest_kfd_minor; minor <= sim::default_kfd_minor; ++minor) {
    if (version == fmt::format("1.{}", minor)) return minor;
  }
  throw std::runtime_error(
      fmt::format("--kfd takes a version from 1.{} to 1.{}, or 1.{}, not \"{}\"",
                  sim::oldest_kfd_minor, sim::default_kfd_minor, sim::newest_kfd_minor, version));
}

int gpu_numbered(std::string_view option, const std::string& number, const sim::Options& machine) {
  if (number.empty()) return sim::no_gpu;
  for (std::size_t index = 0; index < machine.gpus.size(); ++index) {
    if (number == std::to_string(index)) return static_cast<int>(index);
  }
  throw std::runtime_error(fmt::format("{} takes the number of a GPU, from 0 to {}, not \"{}\"",
                                       option, machine.gpus.size() - 1, number));
}

sim::ForcedLevel level_named(const std::string& name) {
  const auto* found = std::ranges::find(sim::forced_level_names, name);
  if (found == sim::forced_level_names.end()) {
    throw std::runtime_error(
        fmt::format("--power-level takes auto, low, high or manual, not \"{}\"", name));
  }
  return static_cast<sim::ForcedLevel>(found - sim::forced_level_names.begin());
}

sim::Obstacle obstacle_named(const std::string& name) {
  if (name.empty()) return sim::Obstacle::none;
  if (name == "no-module") return sim::Obstacle::no_module;
  if (name == "no-kfd") return sim::Obstacle::no_kfd;
  if (name == "no-devices") return sim::Obstacle::no_devices;
  if (name == "no-permission") return sim::Obstacle::no_permission;
  throw std::runtime_error(fmt::format(
      "--obstacle takes no-module, no-kfd, no-devices or no-permission, not \"{}\"", name));
}

sim::Options machine_from(const Settings& settings) {
  constexpr std::uint64_t most_vram_mib = 1 << 20;
  if (settings.vram_mib > most_vram_mib) {
    throw std::runtime_error(fmt::format("--vram takes at most {} MiB", most_vram_mib));
  }
  sim::Options machine = machine_with(settings.targets.empty() ? std::vector<std::string>{"gfx1100"}
                                                               : settings.targets);
  machine.strict = !settings.fast;
  if (settings.seed != seed_not_given) machine.seed = settings.seed;
  machine.small_bar = settings.small_bar;
  machine.pcie_atomics = !settings.no_atomics;
  machine.ignores_uncached = settings.ignore_uncached;
  machine.context_save = !settings.no_cwsr;
  machine.exact_save_area = settings.exact_save_area;
  machine.shared_memory = settings.shared_memory;
  machine.old_firmware = gpu_numbered("--old-firmware", settings.old_firmware, machine);
  machine.denied_render_node =
      gpu_numbered("--deny-render-node", settings.denied_render_node, machine);
  machine.forced_level = level_named(settings.power_level);
  machine.kfd_minor = kfd_minor(settings.kfd_version);
  machine.vram_mib = settings.vram_mib;
  machine.obstacle = obstacle_named(settings.obstacle);
  machine.root = !settings.no_root;
  return machine;
}

/// The parser reads a word in brackets as a list, so what follows "--" is taken from the source.
std::vector<std::string> program_of(const Settings& settings) {
  const std::vector<std::string> words = own_command_line();
  const auto separator = std::ranges::find(words, "--");
  const bool starts_program =
      words.end() - separator > 1 && separator[1] == settings.command.front();
  return starts_program ? std::vector(separator + 1, words.end()) : settings.command;
}

Action declare(Options& options) {
  const auto settings = std::make_shared<Settings>();
  options.optional("--gpu", &settings->targets,
                   "A GPU's target (default gfx1100); repeat it for several GPUs");
  options.flag("--fast", &settings->fast, "Turn the strict rules off");
  options.optional("--seed", &settings->seed,
                   "Seed of the simulator's choices (default $BAREWAVE_SIM_SEED, or 1)");
  options.flag("--small-bar", &settings->small_bar, "The CPU cannot reach VRAM");
  options.flag("--no-atomics", &settings->no_atomics, "The system has no PCIe atomics");
  options.flag("--ignore-uncached", &settings->ignore_uncached,
               "On gfx12, L2 caches all system memory, as before Linux 6.14");
  options.flag("--no-cwsr", &settings->no_cwsr,
               "Waves cannot be saved, as with amdgpu.cwsr_enable=0");
  options.flag("--exact-save-area", &settings->exact_save_area,
               "A save area must be of the kernel's own size, as in early Linux 6.12 to 6.17");
  options.flag("--shared-memory", &settings->shared_memory,
               "An APU's device memory is system memory");
  options.optional("--old-firmware", &settings->old_firmware,
                   "The number of a GPU whose firmware cannot report exceptions");
  options.optional("--deny-render-node", &settings->denied_render_node,
                   "The number of a GPU whose render node may not be opened");
  options.optional("--power-level", &settings->power_level,
                   "The performance level that is forced at the start: low, high or manual");
  options.optional("--kfd", &settings->kfd_version,
                   "The kernel's KFD version: 1.11 to 1.17 (the default), or 1.23 for Linux 7.2");
  options.optional("--vram", &settings->vram_mib, "MiB of VRAM on each GPU, instead of its own");
  options.optional("--obstacle", &settings->obstacle,
                   "Keep the GPUs out of reach: no-module, no-kfd, no-devices or no-permission");
  options.flag("--no-root", &settings->no_root, "Refuse access to debugfs, and writes to sysfs");
  options.required("program", &settings->command, "The program and its arguments, after --");
  return [settings] { return execute_on(machine_from(*settings), program_of(*settings)); };
}

const Registration registration({
    .name = "sim",
    .summary = "Run a program on a simulated GPU, and return its status",
    .example = "barewave sim --gpu gfx1201 -- ./saxpy",
    .declare = declare,
});

}  // namespace
}  // namespace barewave::tools::sim_command
