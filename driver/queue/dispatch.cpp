#include "queue/dispatch.hpp"

#include <algorithm>
#include <cstring>

#include "arch/compute.hpp"
#include "fail.hpp"
#include "packets/aql.hpp"

namespace barewave::queue {
namespace {

constexpr std::uint32_t default_group_items = 256;

std::string to_string(Extent size) { return fmt::format("{} x {} x {}", size.x, size.y, size.z); }

Extent required_group(const LoadedKernel& kernel) {
  const auto [x, y, z] = *kernel.code.required_group;
  return {x, y, z};
}

Extent default_group(const LoadedKernel& kernel, Extent items) {
  if (kernel.code.required_group) return required_group(kernel);
  return std::min(
      {items.x, default_group_items, kernel.info.max_group_items, kernel.items_that_vgprs_allow});
}

void check_group(const LoadedKernel& kernel, Extent group) {
  const KernelInfo& info = kernel.info;
  // Three large sizes could wrap even 64 bits.
  const auto capped = [](std::uint32_t size) { return std::min<std::uint64_t>(size, 1 << 16); };
  const std::uint64_t items = capped(group.x) * capped(group.y) * capped(group.z);
  if (items == 0 || items > arch::max_workgroup_items) {
    fail("kernel {}: a workgroup of {} is outside the GPU's limit of 1 to {} work-items", info.name,
         to_string(group), arch::max_workgroup_items);
  }
  if (kernel.code.required_group && group != required_group(kernel)) {
    fail("kernel {} requires a workgroup of {}, not {}", info.name,
         to_string(required_group(kernel)), to_string(group));
  }
  if (items > info.max_group_items) {
    fail("kernel {}: a workgroup of {} is past the {} work-items that it was compiled for",
         info.name, to_string(group), info.max_group_items);
  }
  if (items > kernel.items_that_vgprs_allow) {
    fail("kernel {}: a workgroup of {} is past the {} work-items that fit with {} VGPRs each",
         info.name, to_string(group), kernel.items_that_vgprs_allow, info.vgprs);
  }
}

std::uint32_t total_lds(const LoadedKernel& kernel, std::uint32_t dynamic) {
  const std::uint64_t total = std::uint64_t{kernel.dynamic_lds_offset} + dynamic;
  if (total > arch::max_lds_bytes) {
    fail("kernel {}: {} bytes of LDS ({} of them dynamic) is past the limit of {}",
         kernel.info.name, total, dynamic, arch::max_lds_bytes);
  }
  return arch::low_dword(total);
}

std::uint32_t total_scratch(const LoadedKernel& kernel, std::uint32_t stack_bytes) {
  const std::uint64_t total =
      std::uint64_t{kernel.info.scratch_bytes} + (kernel.code.dynamic_stack ? stack_bytes : 0);
  if (total == 0) return 0;
  const std::uint64_t limit =
      arch::max_scratch_wave_bytes(kernel.device().gpu.target) / kernel.info.wave_size;
  if (total > limit) {
    fail("kernel {}: {} bytes of scratch for each work-item is past the limit of {}",
         kernel.info.name, total, limit);
  }
  return arch::low_dword(total);
}

template <class T>
void store(std::byte* at, std::uint64_t value) {
  const auto narrowed = static_cast<T>(value);
  std::memcpy(at, &narrowed, sizeof narrowed);
}

}  // namespace

Dispatch::Dispatch(const LoadedKernel& kernel, const Launch& launch, std::uint32_t stack_bytes)
    : kernel(&kernel),
      items(launch.items),
      group(launch.group == Extent() ? default_group(kernel, items) : launch.group),
      order(launch.order),
      math_traps(launch.math_traps),
      dynamic_lds_bytes(launch.lds_bytes.value) {
  if (items.x == 0 || items.y == 0 || items.z == 0) {
    fail("kernel {}: a grid of {} has no work-items", kernel.info.name, to_string(items));
  }
  if (math_traps != MathTraps::none && !kernel.device().gpu.runs_trap_handler()) {
    fail("kernel {}: maths traps need Traps::handler, since Linux leaves traps off on this GPU",
         kernel.info.name);
  }
  check_group(kernel, group);
  lds_bytes = total_lds(kernel, dynamic_lds_bytes);
  scratch_bytes = total_scratch(kernel, stack_bytes);
}

void Dispatch::write_hidden_arguments(std::byte* hidden, std::uint64_t log_address) const {
  using std::uint16_t, std::uint32_t, std::uint64_t;
  const detail::DeviceState& device = kernel->device();

  std::memset(hidden, 0, kernel->hidden_bytes);
  for (const loader::HiddenArgument& argument : kernel->code.hidden_arguments) {
    std::byte* const at = hidden + (argument.offset - kernel->explicit_bytes);
    switch (argument.kind) {
      using enum loader::Hidden;
      case block_count_x: store<uint32_t>(at, items.x / group.x); break;
      case block_count_y: store<uint32_t>(at, items.y / group.y); break;
      case block_count_z: store<uint32_t>(at, items.z / group.z); break;
      case group_size_x: store<uint16_t>(at, group.x); break;
      case group_size_y: store<uint16_t>(at, group.y); break;
      case group_size_z: store<uint16_t>(at, group.z); break;
      case remainder_x: store<uint16_t>(at, items.x % group.x); break;
      case remainder_y: store<uint16_t>(at, items.y % group.y); break;
      case remainder_z: store<uint16_t>(at, items.z % group.z); break;
      case grid_dims: store<uint16_t>(at, aql::dimensions(items, group)); break;
      case dynamic_lds_size: store<uint32_t>(at, dynamic_lds_bytes); break;
      case private_base:
        store<uint32_t>(at, arch::high_dword(device.gpu.kfd.scratch_aperture));
        break;
      case shared_base: store<uint32_t>(at, arch::high_dword(device.gpu.kfd.lds_aperture)); break;
      case queue_pointer: store<uint64_t>(at, device.queue_descriptor_address()); break;
      case log_buffer: store<uint64_t>(at, log_address); break;
    }
  }
}

aql::Packet Dispatch::packet() const {
  // Agent scope is enough, as L2 holds nothing that the host writes. A fence widens it.
  return aql::packet(aql::Dispatch{.items = items,
                                   .group = group,
                                   .scratch_bytes = scratch_bytes,
                                   .lds_bytes = lds_bytes,
                                   .descriptor_address = kernel->info.descriptor_address,
                                   .ordering = {.barrier = order == Order::after_previous,
                                                .acquire = aql::Scope::agent,
                                                .release = aql::Scope::agent}});
}

}  // namespace barewave::queue
