// The environment variables that choose and order GPUs. Each function gives the positions in `gpus`
// that a variable's value names, in its order.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "kfd/topology.hpp"

namespace barewave::device {

/// As ROCr reads ROCR_VISIBLE_DEVICES: entries are indices or "GPU-" and the start of a unique id,
/// and the first bad or repeated one ends the list.
std::vector<std::size_t> select_as_rocr(std::span<const kfd::Node> gpus, std::string_view list);

/// As CLR's roc::Device::init reads HIP_VISIBLE_DEVICES: spaces and case count, a repeat is passed
/// over, and a unique id names the first GPU that it matches.
std::vector<std::size_t> select_as_hip(std::span<const kfd::Node> gpus, std::string_view list);

/// The variable that HIP goes by: HIP_VISIBLE_DEVICES, or else CUDA_VISIBLE_DEVICES. Null for
/// neither.
const char* hip_variable();

}  // namespace barewave::device
