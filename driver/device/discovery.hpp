// Which GPUs this process can use, and why not the others.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <barewave/device.hpp>

#include "arch/target.hpp"
#include "kfd/process.hpp"
#include "kfd/topology.hpp"

namespace barewave::device {

struct Candidate {
  kfd::Node node;
  const arch::Target* target = nullptr;
};

/// A look at the machine as it is now. It starts nothing.
class Discovery {
 public:
  Discovery();

  std::span<const Candidate> usable() const { return usable_; }
  const std::vector<SkippedDevice>& skipped() const { return skipped_; }

  /// These throw an Error that says what there is instead.
  const Candidate& at(std::size_t index) const;
  std::size_t index_of(std::string_view pci_address) const;

  DeviceInfo describe(std::size_t index) const;

 private:
  void skip(const kfd::Node& node, std::string reason);
  [[noreturn]] void fail_to_find(std::string_view wanted) const;

  std::vector<Candidate> usable_;
  std::vector<SkippedDevice> skipped_;
  std::string machine_problem_;
  kfd::Version version_;
};

/// The positions in `gpus` that a value of ROCR_VISIBLE_DEVICES names, in its order. As in ROCr,
/// entries are indices or "GPU-" and the start of a unique id, and the first bad one ends the list.
std::vector<std::size_t> select_visible(std::span<const kfd::Node> gpus, std::string_view list);

}  // namespace barewave::device
