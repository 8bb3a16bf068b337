// A graph's launches as they were recorded, with their arguments checked and packed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <barewave/graph.hpp>

#include "dispatch/loaded_kernel.hpp"
#include "graph/barriers.hpp"

namespace barewave::graph {

class RecordedLaunch {
 public:
  RecordedLaunch(const Kernel& kernel, const Launch& launch,
                 std::span<const detail::Argument> arguments);

  const dispatch::LoadedKernel& kernel() const { return dispatch::LoadedKernel::of(kernel_); }
  const Launch& launch() const { return launch_; }
  /// Zeros follow these, up to a whole number of the encoder's pieces.
  std::span<const std::byte> packed_arguments() const {
    return std::span(packed_).first(kernel().explicit_bytes);
  }

  /// Replaces an argument, and gives whether that may have changed the footprint.
  bool set(std::size_t index, const detail::Argument& argument);
  Footprint footprint() const;

 private:
  struct Slot {
    ParameterInfo::Kind kind;
    std::uint32_t offset;
    std::uint32_t size;
    bool is_address = false;
    detail::Access access = detail::Access::undeclared;
    Range range = {};
    std::shared_ptr<detail::Allocation> owner = {};
  };

  Kernel kernel_;
  Launch launch_;
  std::vector<Slot> slots_;
  std::vector<std::byte> packed_;
};

}  // namespace barewave::graph

namespace barewave::detail {

struct GraphState {
  std::vector<graph::RecordedLaunch> launches;
};

}  // namespace barewave::detail
