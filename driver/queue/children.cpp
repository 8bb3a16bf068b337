#include "queue/children.hpp"

#include <barewave/device/layouts.h>

namespace barewave::queue {
namespace {

constexpr std::uint32_t packets = 1024;
/// Nobody could grow it while a child waits, so it is given up front.
constexpr std::uint32_t scratch_bytes_per_item = 512;
constexpr std::uint32_t widest_wave = 64;

static_assert(sizeof(bw_child_queue) <= Children::handle_bytes);

QueueOptions with_own_ring(QueueOptions options) {
  options.ring_bytes = packets * sizeof(aql::Packet);
  return options;
}

}  // namespace

Children::Children(detail::DeviceState& device, const QueueOptions& options,
                   const kfd::Event& event, const detail::Allocation& handle)
    : scratch_(device, scratch_bytes_per_item * widest_wave),
      arguments_(device.allocate(packets * BW_CHILD_KERNARG_BYTES, Memory::host)),
      counters_(device.allocate_zeroed_vram(sizeof(bw_child_counters))),
      completions_(device.allocate(sizeof(aql::Signal), Memory::host)),
      hardware_(device, Protocol::aql, with_own_ring(options), event, scratch_) {
  device.gpu.kfd.share_doorbells_with_gpu();
  *completions_->data<aql::Signal>() = {};
  const kfd::QueueMemory& memory = hardware_.memory();
  *handle.data<bw_child_queue>() = {
      .ring = memory.ring.address(),
      .write_index = memory.pointers.address() + kfd::QueueMemory::write_pointer_offset,
      .read_index = memory.pointers.address() + kfd::QueueMemory::read_pointer_offset,
      .doorbell = kfd::address_of(hardware_.doorbell().bell),
      .kernargs = arguments_->address(),
      .counters = counters_->address(),
      .signal = completions_->address(),
      .packets = packets,
      .private_bytes = scratch_bytes_per_item};
}

bool Children::are_done() const {
  // In this order, a child that enqueues another and then ends cannot slip between the two reads.
  const std::int64_t completed = -kfd::load_from_gpu(completions_->data<aql::Signal>()->value);
  return static_cast<std::uint64_t>(completed) == hardware_.write_pointer();
}

}  // namespace barewave::queue
