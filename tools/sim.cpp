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
  std::string kfd_version = fmt::format("1.{}", sim::newest_kfd_minor);
  std::uint64_t vram_mib = 0;
  std::string obstacle;
  bool no_root = false;
  std::vector<std::string> command;
};

std::uint32_t kfd_minor(const std::string& version) {
  for (auto minor = sim::oldest_kfd_minor; minor <= sim::newest_kfd_minor; ++minor) {
    if (version == fmt::format("1.{}", minor)) return minor;
  }
  throw std::runtime_error(fmt::format("--kfd takes a version from 1.{} to 1.{}, not \"{}\"",
                                       sim::oldest_kfd_minor, sim::newest_kfd_minor, version));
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
  options.optional("--kfd", &settings->kfd_version, "The kernel's KFD version, from 1.11 to 1.17");
  options.optional("--vram", &settings->vram_mib, "MiB of VRAM on each GPU, instead of its own");
  options.optional("--obstacle", &settings->obstacle,
                   "Keep the GPUs out of reach: no-module, no-kfd, no-devices or no-permission");
  options.flag("--no-root", &settings->no_root, "Refuse access to debugfs");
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
