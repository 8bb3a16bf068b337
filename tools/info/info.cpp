// barewave info: lists the GPUs, or says why none is usable.

#include <memory>

#include <barewave/device.hpp>
#include <barewave/error.hpp>

#include "command.hpp"
#include "info/map.hpp"
#include "report.hpp"
#include "simulator.hpp"

namespace barewave::tools::info_command {
namespace {

struct Arguments {
  SimOption sim;
  bool map = false;
  std::string cu_mask;
  bool json = false;
};

struct Gpu {
  DeviceInfo info;
  WaveMap map;  ///< Empty unless it was asked for.
};

struct Machine {
  std::vector<Gpu> gpus;
  std::vector<SkippedDevice> skipped;
  std::string problem;  ///< Why no GPU is usable.
};

Machine survey(const Arguments& arguments) {
  std::vector<std::uint32_t> cu_mask;
  if (!arguments.cu_mask.empty()) cu_mask = parse_cu_mask(arguments.cu_mask);

  Machine machine{.skipped = skipped_devices()};
  for (const DeviceInfo& info : list_devices()) {
    Gpu& gpu = machine.gpus.emplace_back(Gpu{info});
    if (arguments.map || !cu_mask.empty()) gpu.map = map_waves(Device::open(info.index), cu_mask);
  }
  try {
    if (machine.gpus.empty()) Device::open();
  } catch (const Error& error) {
    machine.problem = error.what();
  }
  return machine;
}

void print_gpu(const Gpu& gpu) {
  const DeviceInfo& info = gpu.info;
  const auto row = [](std::string_view label, const std::string& value) {
    fmt::print("  {:<12}{}\n", label, value);
  };
  fmt::print("GPU {}: {} ({}{})\n", info.index, info.name, info.target,
             simulated() ? ", simulated" : "");
  row("device", fmt::format("PCI {}, /dev/dri/renderD{}, {} PCIe atomics", info.pci_address,
                            info.render_minor, info.pcie_atomics ? "with" : "without"));
  row("compute", fmt::format("{} CUs in {} x {} shader arrays", info.compute_units,
                             info.shader_engines, info.arrays_per_engine));
  const std::uint64_t mib = info.vram_bytes >> 20;
  row("VRAM",
      info.vram_is_system_memory
          ? fmt::format("up to {} MiB of system memory, shared with host buffers", mib)
          : fmt::format("{} MiB, {} the CPU's reach", mib, info.large_bar ? "within" : "out of"));
  row("versions", fmt::format("KFD {}, compute firmware {}, SDMA firmware {}", info.kfd_version,
                              info.firmware_version, info.sdma_firmware_version));
  row("exceptions", info.unreported_exceptions.empty()
                        ? "reported"
                        : "will look like hangs: " + info.unreported_exceptions);
  if (!info.missing_context_save.empty()) row("preemption", info.missing_context_save);
  if (!gpu.map.empty()) fmt::print("\n{}", draw(gpu.map));
}

void print_text(const Machine& machine) {
  // The problem's text names the skipped GPUs itself.
  if (!machine.problem.empty()) throw Error(machine.problem);
  for (const Gpu& gpu : machine.gpus) {
    if (gpu.info.index != 0) fmt::print("\n");
    print_gpu(gpu);
  }
  if (!machine.skipped.empty()) fmt::print("\n");
  for (const SkippedDevice& gpu : machine.skipped) {
    fmt::print("Skipped {} at {}: {}\n", gpu.target, gpu.pci_address, gpu.reason);
  }
}

Json to_json(const Gpu& gpu) {
  const DeviceInfo& info = gpu.info;
  Json json;
  json["index"] = info.index;
  json["name"] = info.name;
  json["target"] = info.target;
  json["pci_address"] = info.pci_address;
  json["kfd_gpu_id"] = info.kfd_gpu_id;
  json["render_minor"] = info.render_minor;
  json["compute_units"] = info.compute_units;
  json["shader_engines"] = info.shader_engines;
  json["arrays_per_engine"] = info.arrays_per_engine;
  json["vram_bytes"] = info.vram_bytes;
  json["vram_is_system_memory"] = info.vram_is_system_memory;
  json["large_bar"] = info.large_bar;
  json["pcie_atomics"] = info.pcie_atomics;
  json["timestamp_hz"] = info.timestamp_hz;
  json["firmware_version"] = info.firmware_version;
  json["sdma_firmware_version"] = info.sdma_firmware_version;
  json["kfd_version"] = info.kfd_version;
  if (!info.unreported_exceptions.empty())
    json["unreported_exceptions"] = info.unreported_exceptions;
  if (!info.missing_context_save.empty()) json["missing_context_save"] = info.missing_context_save;
  for (const auto& [wgp, waves] : gpu.map) {
    json["map"].push_back({{"shader_engine", wgp.engine},
                           {"shader_array", wgp.array},
                           {"wgp", wgp.index},
                           {"waves", waves}});
  }
  return json;
}

Json to_json(const Machine& machine) {
  Json json{{"simulated", simulated()}, {"gpus", Json::array()}, {"skipped", Json::array()}};
  for (const Gpu& gpu : machine.gpus) json["gpus"].push_back(to_json(gpu));
  for (const SkippedDevice& gpu : machine.skipped) {
    json["skipped"].push_back(
        {{"target", gpu.target}, {"pci_address", gpu.pci_address}, {"reason", gpu.reason}});
  }
  if (!machine.problem.empty()) json["problem"] = machine.problem;
  return json;
}

int info(const Arguments& arguments) {
  arguments.sim.enter();
  const Machine machine = survey(arguments);
  if (arguments.json) {
    print_json(to_json(machine));
  } else {
    print_text(machine);
  }
  return machine.gpus.empty() ? exit_failure : exit_success;
}

Action declare(Options& options) {
  const auto arguments = std::make_shared<Arguments>();
  options.flag("--map", &arguments->map, "Launch a probe, and draw which WGPs ran its waves");
  options.optional("--cu-mask", &arguments->cu_mask,
                   "Draw the map under this CU mask, in hex, such as 0xfff");
  arguments->sim.declare(options);
  options.flag("--json", &arguments->json, "Report as JSON");
  return [arguments] { return info(*arguments); };
}

const Registration registration({
    .name = "info",
    .summary = "List the GPUs, or fail and say why none is usable",
    .example = "barewave info --map",
    .declare = declare,
});

}  // namespace
}  // namespace barewave::tools::info_command
