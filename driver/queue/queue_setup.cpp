#include "queue/queue_setup.hpp"

#include "queue/compute_queue.hpp"
#include "queue/ring.hpp"

namespace barewave::queue {

QueueSetup::QueueSetup(std::shared_ptr<detail::DeviceState> gpu, Protocol protocol,
                       QueueOptions choices)
    : device(std::move(gpu)), protocol(protocol), options(std::move(choices)) {
  device->require_usable();
  check_options(options, device->info);
  end_of_pipe = allocate_end_of_pipe(*device);
  words = device->allocate_block(arch::page_bytes, kfd::Placement::uncached_vram);
  kernargs = device->allocate_block(
      Ring::kernarg_bytes_for(options.ring_bytes),
      options.arguments == Memory::device ? kfd::Placement::visible_vram : kfd::Placement::system);
}

memory::CopyEngine::Check QueueSetup::check_against(Deadline deadline) const {
  return [this, deadline] {
    if (Clock::now() < deadline) return;
    throw Timeout(
        {.target = device->info.target,
         .protocol = std::string(protocol_name(protocol)),
         .notes = {"A transfer on the copy engine was given up part of the way through."}});
  };
}

}  // namespace barewave::queue
