// barewave waves: the waves that are on each GPU now, whoever owns them.

#include <memory>

#include "command.hpp"
#include "inspect/live.hpp"
#include "inspect/report_text.hpp"
#include "inspection.hpp"
#include "simulator.hpp"

namespace barewave::tools::waves_command {
namespace {

struct Arguments {
  SimOption sim;
  bool registers = false;
  bool json = false;
};

int waves(const Arguments& arguments) {
  arguments.sim.enter();
  const auto gpus = list_devices();
  if (gpus.empty()) Device::open();  // Throws the reason.

  Json json{{"simulated", simulated()}};
  for (const DeviceInfo& gpu : gpus) {
    const auto diagnosis = inspect::read_waves(gpu);
    if (arguments.json) {
      Json entry{{"index", gpu.index}, {"target", gpu.target}, {"pci_address", gpu.pci_address}};
      entry.update(to_json(diagnosis));
      json["gpus"].push_back(std::move(entry));
    } else {
      fmt::print("{}GPU {} ({}{}) at {}\n{}", gpu.index == 0 ? "" : "\n", gpu.index, gpu.target,
                 simulated() ? ", simulated" : "", gpu.pci_address,
                 inspect::to_list(diagnosis.findings, arguments.registers));
    }
  }
  if (arguments.json) print_json(json);
  return exit_success;
}

Action declare(Options& options) {
  const auto arguments = std::make_shared<Arguments>();
  options.flag("--registers", &arguments->registers, "Show every register, field by field");
  arguments->sim.declare(options);
  options.flag("--json", &arguments->json, "Report as JSON");
  return [arguments] { return waves(*arguments); };
}

const Registration registration({
    .name = "waves",
    .summary = "List the waves that are on each GPU now; needs root",
    .example = "sudo barewave waves",
    .declare = declare,
});

}  // namespace
}  // namespace barewave::tools::waves_command
