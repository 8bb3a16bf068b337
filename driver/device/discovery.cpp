#include "device/discovery.hpp"

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <numeric>
#include <optional>
#include <sstream>
#include <system_error>

#include "fail.hpp"
#include "kfd/render_node.hpp"

namespace barewave::device {
namespace {

constexpr const char* visible_devices_variable = "ROCR_VISIBLE_DEVICES";

std::string why_not_opened(std::string_view path, int error) {
  switch (error) {
    case ENOENT:
      return fmt::format(
          "the kernel has the GPU, but {} is missing; a container needs "
          "`--device /dev/kfd --device /dev/dri`",
          path);
    case EACCES:
    case EPERM:
      return fmt::format(
          "no permission to open {}; run `sudo usermod -aG render $USER` and log in again", path);
    default: return fmt::format("cannot open {}: {}", path, std::generic_category().message(error));
  }
}

std::string why_no_topology() {
  std::error_code ignored;
  if (std::filesystem::exists("/sys/module/amdgpu", ignored)) {
    return "amdgpu is loaded, but there is no /dev/kfd; the kernel needs CONFIG_HSA_AMD, and "
           "`dmesg | grep kfd` may say more";
  }
  return "the amdgpu kernel module is not loaded, so there is no /dev/kfd; with an AMD GPU fitted, "
         "run `sudo modprobe amdgpu`";
}

std::string why_unsupported() {
  std::string names;
  for (const arch::Target& target : arch::targets()) {
    names += fmt::format("{}{}", names.empty() ? "" : ", ", target.name);
  }
  return "unsupported; barewave drives " + names;
}

std::string why_unreported(const kfd::Node& node, kfd::Version version) {
  if (!version.reports_exceptions()) {
    return fmt::format(
        "KFD {}.{} is too old to report exceptions; use a kernel with KFD 1.13 "
        "(Linux 6.5) or later",
        version.major, version.minor);
  }
  if (!node.firmware_reports_exceptions) {
    return "the GPU's firmware is too old to report exceptions; update linux-firmware";
  }
  return {};
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(),
                         [](unsigned char letter) { return std::tolower(letter); });
  return result;
}

std::optional<std::size_t> find_entry(std::span<const kfd::Node> gpus, const std::string& entry) {
  constexpr std::string_view unique_prefix = "gpu-";
  if (entry.starts_with(unique_prefix) && entry != unique_prefix) {
    const auto matches = [&](const kfd::Node& node) {
      return node.unique_id != 0 && fmt::format("gpu-{:016x}", node.unique_id).starts_with(entry);
    };
    if (std::ranges::count_if(gpus, matches) != 1) return std::nullopt;
    return static_cast<std::size_t>(std::ranges::find_if(gpus, matches) - gpus.begin());
  }
  std::size_t index = 0;
  const char* const end = entry.data() + entry.size();
  const auto [stop, error] = std::from_chars(entry.data(), end, index);
  if (error != std::errc() || stop != end || index >= gpus.size()) return std::nullopt;
  return index;
}

}  // namespace

std::vector<std::size_t> select_visible(std::span<const kfd::Node> gpus, std::string_view list) {
  std::vector<std::size_t> selected;
  std::istringstream entries(lower_case(list));
  for (std::string entry; std::getline(entries, entry, ',');) {
    std::erase(entry, ' ');
    const auto index = find_entry(gpus, entry);
    if (!index || std::ranges::count(selected, *index) != 0) break;
    selected.push_back(*index);
  }
  return selected;
}

Discovery::Discovery() {
  const auto topology = kfd::read_topology();
  if (!topology || topology->empty()) {
    machine_problem_ = topology ? "the kernel lists no AMD GPU for compute" : why_no_topology();
    return;
  }

  const kfd::File kfd = kfd::File::open(kfd::device_path);
  const int kfd_error = kfd.is_open() ? 0 : errno;
  if (kfd.is_open()) version_ = kfd::query_version(kfd);

  // Like ROCr, number only the GPUs that can be opened, supported or not.
  std::vector<kfd::Node> reachable;
  for (const kfd::Node& node : *topology) {
    const std::string path = kfd::render_node_path(node.render_minor);
    if (kfd_error != 0) {
      skip(node, why_not_opened(kfd::device_path, kfd_error));
    } else if (const kfd::File file = kfd::File::open(path); !file.is_open()) {
      skip(node, why_not_opened(path, errno));
    } else {
      reachable.push_back(node);
    }
  }

  std::vector<std::size_t> visible(reachable.size());
  std::iota(visible.begin(), visible.end(), 0);
  const char* const filter = std::getenv(visible_devices_variable);
  if (filter != nullptr) visible = select_visible(reachable, filter);

  for (std::size_t index = 0; index < reachable.size(); ++index) {
    if (std::ranges::count(visible, index) != 0) continue;
    skip(reachable[index], fmt::format("hidden by {}={}", visible_devices_variable, filter));
  }
  for (const std::size_t index : visible) {
    const kfd::Node& node = reachable[index];
    if (const arch::Target* target = arch::find_target(node.target_version)) {
      usable_.push_back({node, target});
    } else {
      skip(node, why_unsupported());
    }
  }
}

void Discovery::skip(const kfd::Node& node, std::string reason) {
  skipped_.push_back(
      {.target = node.target_version == 0 ? "unknown" : arch::target_name(node.target_version),
       .pci_address = node.pci_address,
       .reason = std::move(reason)});
}

const Candidate& Discovery::at(std::size_t index) const {
  if (index >= usable_.size()) fail_to_find(fmt::format("with index {}", index));
  return usable_[index];
}

std::size_t Discovery::index_of(std::string_view pci_address) const {
  const std::string wanted = lower_case(pci_address);
  for (std::size_t index = 0; index < usable_.size(); ++index) {
    const std::string& address = usable_[index].node.pci_address;
    if (address == wanted || address == "0000:" + wanted) return index;
  }
  fail_to_find(fmt::format("at PCI address {}", pci_address));
}

void Discovery::fail_to_find(std::string_view wanted) const {
  std::string message = usable_.empty() ? "no usable GPU" : fmt::format("no usable GPU {}", wanted);
  if (!machine_problem_.empty()) message += ": " + machine_problem_;
  for (std::size_t index = 0; index < usable_.size(); ++index) {
    message += fmt::format("\n  {} at {}: index {}", usable_[index].target->name,
                           usable_[index].node.pci_address, index);
  }
  for (const SkippedDevice& gpu : skipped_) {
    message += fmt::format("\n  {} at {}: {}", gpu.target, gpu.pci_address, gpu.reason);
  }
  if (usable_.empty()) message += "\n`barewave sim -- PROGRAM` runs a program without one.";
  throw Error(message);
}

DeviceInfo Discovery::describe(std::size_t index) const {
  const auto& [node, target] = at(index);
  kfd::RenderInfo render = kfd::query_render_node(node);
  return {.index = index,
          .name = render.name.empty() ? fmt::format("AMD {}", target->name) : render.name,
          .target = std::string(target->name),
          .pci_address = node.pci_address,
          .kfd_gpu_id = node.gpu_id,
          .render_minor = node.render_minor,
          .compute_units = node.compute_units,
          .shader_engines = node.shader_engines,
          .arrays_per_engine = node.arrays_per_engine,
          .cu_bitmaps = std::move(render.cu_bitmaps),
          .vram_bytes = node.vram_bytes,
          .large_bar = node.large_bar,
          .pcie_atomics = node.pcie_atomics,
          .timestamp_hz = render.timestamp_hz,
          .firmware_version = node.firmware_version,
          .sdma_firmware_version = node.sdma_firmware_version,
          .kfd_version = fmt::format("{}.{}", version_.major, version_.minor),
          .unreported_exceptions = why_unreported(node, version_)};
}

}  // namespace barewave::device
