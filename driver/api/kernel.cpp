#include <barewave/kernel.hpp>

#include "fail.hpp"
#include "queue/loaded_kernel.hpp"

namespace barewave {

const KernelInfo& Kernel::info() const { return queue::LoadedKernel::of(*loaded_).info; }

Kernel Module::kernel(std::string_view name) const {
  return Kernel(std::make_shared<queue::LoadedKernel>(state_, state_->code->kernel(name)));
}

std::vector<std::string> Module::kernel_names() const {
  std::vector<std::string> names;
  for (const loader::KernelInfo& kernel : state_->code->kernels()) names.push_back(kernel.name);
  return names;
}

detail::Region Module::find_global(std::string_view name, std::size_t element_bytes) const {
  const loader::Symbol& global = state_->code->global(name);
  if (global.size % element_bytes != 0) {
    fail("global {} has {} bytes, which is no whole number of {}-byte elements", name, global.size,
         element_bytes);
  }
  return {.address = state_->image->address() + global.offset,
          .device_tag = state_->image->device->tag,
          .bytes = global.size,
          .memory = Memory::device,
          .owner = state_->image};
}

}  // namespace barewave
