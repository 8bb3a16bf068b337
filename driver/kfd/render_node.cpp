#include "kfd/render_node.hpp"

#include <amdgpu.h>
#include <fmt/core.h>

#include <cerrno>
#include <memory>

#include "kfd/fork.hpp"
#include "kfd/system.hpp"

namespace barewave::kfd {

std::string render_node_path(std::uint32_t minor) {
  return fmt::format("/dev/dri/renderD{}", minor);
}

RenderInfo query_render_node(const Node& node) {
  const std::string path = render_node_path(node.render_minor);
  const File file = File::open(path);
  if (!file.is_open()) fail_with_errno("opening the GPU's render node", errno);

  const auto no_fork = hold_off_fork();
  std::uint32_t major = 0;
  std::uint32_t minor = 0;
  amdgpu_device_handle handle = nullptr;
  if (const int error = amdgpu_device_initialize(file.descriptor(), &major, &minor, &handle)) {
    fail_with_errno("starting libdrm_amdgpu on " + path, -error);
  }
  const std::unique_ptr<amdgpu_device, int (*)(amdgpu_device_handle)> device(
      handle, amdgpu_device_deinitialize);

  amdgpu_gpu_info info{};
  if (const int error = amdgpu_query_gpu_info(handle, &info)) {
    fail_with_errno("querying " + path, -error);
  }

  const char* name = amdgpu_get_marketing_name(handle);
  RenderInfo result{.name = name == nullptr ? "" : name,
                    .timestamp_hz = std::uint64_t{info.gpu_counter_freq} * 1000};
  for (std::uint32_t engine = 0; engine < node.shader_engines; ++engine) {
    for (std::uint32_t array = 0; array < node.arrays_per_engine; ++array) {
      // The table has four rows, so engines 4 and up use its two right-hand columns.
      result.cu_bitmaps.push_back(info.cu_bitmap[engine % 4][array + 2 * (engine / 4)]);
    }
  }
  return result;
}

}  // namespace barewave::kfd
