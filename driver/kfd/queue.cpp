#include "kfd/queue.hpp"

#include <cerrno>

#include "arch/bits.hpp"
#include "fail.hpp"
#include "kfd/abi.hpp"

namespace barewave::kfd {
namespace {

constexpr std::uint32_t running_percentage = 100;
constexpr std::uint32_t paused_percentage = 0;

}  // namespace

Queue::Queue(Gpu& gpu, QueueType type, QueueMemory memory, std::uint32_t priority)
    : gpu_(gpu), memory_(std::move(memory)), priority_(priority) {
  abi::CreateQueue request{
      .ring_address = memory_.ring.address(),
      .write_pointer_address = memory_.pointers.address() + QueueMemory::write_pointer_offset,
      .read_pointer_address = memory_.pointers.address() + QueueMemory::read_pointer_offset,
      .ring_bytes = static_cast<std::uint32_t>(memory_.ring.size()),
      .gpu_id = gpu.node.gpu_id,
      .type = static_cast<std::uint32_t>(type),
      .percentage = running_percentage,
      .priority = priority,
      .end_of_pipe_address = memory_.end_of_pipe ? memory_.end_of_pipe->address() : 0,
      .end_of_pipe_bytes = memory_.end_of_pipe ? memory_.end_of_pipe->size() : 0,
      .save_area_address = memory_.save_area.address(),
      .save_bytes = memory_.save_bytes,
      .control_stack_bytes = memory_.control_stack_bytes,
  };
  gpu.process.file().ioctl(
      type == QueueType::sdma ? "creating a copy queue" : "creating a compute queue", request);
  id_ = request.queue_id;
  doorbell_offset_ = request.doorbell_offset;

  try {
    doorbell_ = {memory_.pointers.data<std::uint64_t>(QueueMemory::write_pointer_offset),
                 gpu.doorbell(doorbell_offset_)};
  } catch (...) {
    destroy();
    throw;
  }
}

Queue::~Queue() { destroy(); }

void Queue::destroy() noexcept {
  if (gpu_.process.is_inherited() || std::exchange(is_destroyed_, true)) return;
  abi::DestroyQueue request{.queue_id = id_};
  gpu_.process.file().try_ioctl(request);
}

std::uint32_t Queue::doorbell_id() const {
  constexpr arch::Field slot{12, 3};
  return slot.get(arch::low_dword(doorbell_offset_));
}

void Queue::set_cu_mask(std::span<const std::uint32_t> mask) {
  abi::SetCuMask request{.queue_id = id_,
                         .bits = static_cast<std::uint32_t>(mask.size() * 32),
                         .mask = address_of(mask.data())};
  const int error = gpu_.process.file().try_ioctl(request);
  if (error == EBUSY) fail("the kernel allows no CU mask on this GPU with Traps::handler");
  if (error != 0) fail_with_errno("setting the CU mask", error);
}

int Queue::update(std::uint32_t percentage) noexcept {
  abi::UpdateQueue request{.ring_address = memory_.ring.address(),
                           .queue_id = id_,
                           .ring_bytes = static_cast<std::uint32_t>(memory_.ring.size()),
                           .percentage = percentage,
                           .priority = priority_};
  return gpu_.process.file().try_ioctl(request);
}

bool Queue::try_pause() noexcept {
  is_paused_ = is_paused_ || update(paused_percentage) == 0;
  return is_paused_;
}

void Queue::resume() {
  if (!is_paused_) return;
  if (const int error = update(running_percentage)) fail_with_errno("resuming a queue", error);
  is_paused_ = false;
}

std::span<const std::byte> Queue::saved_waves() {
  // The kernel writes the used extents to this address, which is where the header wants them.
  abi::GetWaveState request{.header_address = memory_.save_area.address(), .queue_id = id_};
  if (gpu_.process.file().try_ioctl(request) != 0) return {};
  return {memory_.save_area.data(), memory_.save_bytes};
}

}  // namespace barewave::kfd
