#include "queue/children.hpp"

#include <barewave/device/layouts.h>

namespace barewave::queue {
namespace {

constexpr std::uint32_t child_packets = 1024;
/// Nobody could grow it while a child waits, so it is given up front.
constexpr std::uint32_t scratch_bytes_per_item = 512;
constexpr std::uint32_t widest_wave = 64;

}  // namespace

Children::Children(detail::DeviceState& device, memory::QueueId parent, Deadline deadline)
    : device_(device),
      scratch_(device, parent, scratch_bytes_per_item * widest_wave, deadline),
      end_of_pipe_(allocate_end_of_pipe(device)),
      counters_(device.allocate_block(sizeof(bw_child_counters), device.upload_placement())),
      arguments_(
          device.allocate_block(child_packets * BW_CHILD_KERNARG_BYTES, kfd::Placement::system)),
      completions_(device.allocate_for(parent, sizeof(aql::Signal), Memory::host)),
      handle_(device.allocate_for(parent, sizeof(bw_child_queue), Memory::host)) {}

std::unique_ptr<ComputeQueue> Children::open(const QueueOptions& parents,
                                             const kfd::Event& event) const {
  QueueOptions options = parents;
  options.ring_bytes = child_packets * sizeof(aql::Packet);
  auto hardware = std::make_unique<ComputeQueue>(device_, Protocol::aql, options, event, scratch_,
                                                 end_of_pipe_);
  device_.kfd.share_doorbells_with_gpu();

  *completions_->data<aql::Signal>() = {};
  const kfd::QueueMemory& memory = hardware->memory();
  *handle_->data<bw_child_queue>() = {
      .ring = memory.ring.address(),
      .write_index = memory.pointers.address() + kfd::QueueMemory::write_pointer_offset,
      .read_index = memory.pointers.address() + kfd::QueueMemory::read_pointer_offset,
      .doorbell = kfd::address_of(hardware->doorbell().bell),
      .kernargs = arguments_.address(),
      .counters = counters_.address(),
      .signal = completions_->address(),
      .packets = child_packets,
      .private_bytes = scratch_bytes_per_item};
  device_.upload(counters_, std::array<std::byte, sizeof(bw_child_counters)>{});
  return hardware;
}

}  // namespace barewave::queue
