// What libdrm_amdgpu knows about a GPU and KFD does not.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kfd/topology.hpp"

namespace barewave::kfd {

struct RenderInfo {
  std::string name;  ///< Empty if libdrm's list of names is older than the GPU.
  std::uint64_t timestamp_hz = 0;
  bool vram_is_system_memory = false;
  std::vector<std::uint32_t> cu_bitmaps;  ///< One for each shader array, engine by engine.
};

std::string render_node_path(std::uint32_t minor);

RenderInfo query_render_node(const Node& node);

}  // namespace barewave::kfd
