#include "queue/loaded_kernel.hpp"

#include <algorithm>
#include <limits>

#include "arch/compute.hpp"
#include "fail.hpp"

namespace barewave::detail {
namespace {

/// Stays in the catalog for as long as a wave could be inside it.
struct Image : queue::BlockResource {
  Image(DeviceState& device, const std::shared_ptr<const loader::CodeObject>& code)
      : BlockResource(device.allocate_for_upload(code->image_bytes())),
        entry(device.catalog, device.catalog.add_module(code, address)) {}

  queue::CatalogEntry entry;
};

}  // namespace

ModuleState::ModuleState(DeviceState& device, std::span<const std::byte> file)
    : code(std::make_shared<loader::CodeObject>(file, device.gpu.target)) {
  auto loaded = std::make_unique<Image>(device, code);
  std::vector<std::byte> bytes(code->image_bytes());
  code->place(bytes, loaded->address);
  device.upload(loaded->block, bytes);
  first_kernel_id = loaded->entry.id();
  image = device.share(std::move(loaded));
}

}  // namespace barewave::detail

namespace barewave::queue {
namespace {

using loader::Property;

UserSgprs lay_out_sgprs(const loader::KernelDescriptor& descriptor) {
  std::uint32_t next = 0;
  const auto place = [&](Property property, std::uint32_t count) {
    return descriptor.has(property) ? std::optional((next += count) - count) : std::nullopt;
  };
  return {.dispatch_pointer = place(Property::dispatch_pointer, 2),
          .queue_pointer = place(Property::queue_pointer, 2),
          .arguments = place(Property::kernarg_pointer, 2),
          .dispatch_id = place(Property::dispatch_id, 2),
          .private_bytes = place(Property::private_segment_size, 1)};
}

ParameterInfo::Kind public_kind(loader::ArgumentKind kind) {
  switch (kind) {
    case loader::ArgumentKind::pointer: return ParameterInfo::Kind::pointer;
    case loader::ArgumentKind::dynamic_lds: return ParameterInfo::Kind::lds_pointer;
    case loader::ArgumentKind::value: break;
  }
  return ParameterInfo::Kind::value;
}

KernelInfo describe(const loader::KernelInfo& code, const device::Gpu& gpu, std::uint64_t image) {
  const loader::KernelDescriptor& descriptor = code.descriptor;
  KernelInfo info{.name = loader::plain_name(code.name),
                  .has_metadata = code.has_metadata,
                  .argument_bytes = code.kernarg_bytes,
                  .wave_size = descriptor.wave_size(),
                  .vgprs = code.vgpr_count,
                  .lds_bytes = descriptor.lds_bytes,
                  .scratch_bytes = descriptor.private_bytes,
                  .max_group_items = std::min(code.max_group_items, arch::max_workgroup_items),
                  .descriptor_address = image + code.descriptor_offset,
                  .entry_address = image + code.entry_offset,
                  .rsrc1 = descriptor.rsrc1 | arch::rsrc1::privileged(!gpu.runs_trap_handler()),
                  .rsrc2 = arch::with_lds(descriptor.rsrc2, descriptor.lds_bytes) |
                           arch::rsrc2::trap_present(gpu.target.generation.has_trap_present_bit),
                  .rsrc3 = descriptor.rsrc3};
  for (const loader::Argument& argument : code.arguments) {
    info.parameters.push_back(
        {argument.name, public_kind(argument.kind), argument.offset, argument.size});
  }
  return info;
}

/// Gives a value that no C++ type matches, for a parameter that the library must convert.
std::uint64_t accepted_inline(const ParameterInfo& parameter, std::uint64_t device_tag) {
  switch (parameter.kind) {
    case ParameterInfo::Kind::value: return parameter.size;
    case ParameterInfo::Kind::pointer: return device_tag;
    case ParameterInfo::Kind::lds_pointer: break;
  }
  return detail::first_device_tag - 1;
}

}  // namespace

LoadedKernel::LoadedKernel(std::shared_ptr<detail::ModuleState> owner,
                           const loader::KernelInfo& code)
    : Signature{.id = owner->first_kernel_id +
                      static_cast<Id>(&code - owner->code->kernels().data())},
      module(std::move(owner)),
      code(code),
      info(describe(code, device().gpu, module->image->address())),
      sgprs(lay_out_sgprs(code.descriptor)) {
  if (code.descriptor.has(Property::private_segment_buffer) ||
      code.descriptor.has(Property::flat_scratch_init) || code.descriptor.kernarg_preload != 0) {
    fail(
        "kernel {} asks for a scratch descriptor, flat scratch or preloaded arguments in its user "
        "SGPRs, which {} does not have",
        info.name, device().gpu.target.name);
  }
  info.argument_sgpr = sgprs.arguments;
  items_that_vgprs_allow = arch::items_that_vgprs_allow(
      device().gpu.target, info.vgprs, info.wave_size, arch::rsrc1::wgp_mode.get(info.rsrc1) != 0);

  std::uint32_t lds_alignment = 1;
  for (const loader::Argument& argument : code.arguments) {
    if (argument.kind != loader::ArgumentKind::dynamic_lds) continue;
    lds_alignment = std::max(lds_alignment, argument.lds_alignment);
  }
  dynamic_lds_offset = arch::low_dword(arch::round_up(info.lds_bytes, lds_alignment));

  for (const ParameterInfo& parameter : info.parameters) {
    parameters_.push_back({accepted_inline(parameter, device().tag), parameter.offset});
    explicit_bytes = std::max(explicit_bytes, parameter.offset + parameter.size);
  }
  parameters = parameters_.data();
  // Without metadata no count matches, so the library packs the arguments.
  count = code.has_metadata ? parameters_.size() : std::numeric_limits<std::size_t>::max();
  if (!code.has_metadata) explicit_bytes = code.kernarg_bytes;

  hidden_bytes = std::max(code.hidden_end, explicit_bytes) - explicit_bytes;
  for (const loader::HiddenArgument& hidden : code.hidden_arguments) {
    if (hidden.offset < explicit_bytes) {
      fail("kernel {} has a hidden argument among its explicit ones", info.name);
    }
    uses_log |= hidden.kind == loader::Hidden::log_buffer;
  }
}

}  // namespace barewave::queue
