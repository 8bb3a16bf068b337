// KFD's queue ioctls, with the checks of Linux's kfd_queue.c. The caller holds the process's mutex.
#pragma once

#include <cstdint>
#include <vector>

#include "abi.hpp"
#include "address_space.hpp"
#include "engines/gpu.hpp"

namespace sim::kfd {

struct Device;
struct Process;

struct Queue {
  bool is_compute() const { return config.format != QueueFormat::sdma; }
  bool is_active() const;

  std::uint32_t id;
  Device& device;
  QueueConfig config;
  QueueId hardware_id = 0;
  std::uint32_t percentage = 0;
  std::uint32_t sdma_slot = 0;
  AddressSpace::Range* ring = nullptr;
  std::vector<AddressSpace::Range*> other_buffers;

  bool removed = false;    ///< After a bad packet.
  bool suspended = false;  ///< By the debugger.
  bool has_user_mask = false;
  bool has_debug_mask = false;
  std::uint64_t exceptions = abi::queue_new;  ///< Those that the debugger has not cleared.
};

void create_queue(Process& process, abi::CreateQueue& arguments);
void destroy_queue(Process& process, kfd_ioctl_destroy_queue_args& arguments);
void update_queue(Process& process, kfd_ioctl_update_queue_args& arguments);
void set_cu_mask(Process& process, kfd_ioctl_set_cu_mask_args& arguments);
void get_wave_state(Process& process, kfd_ioctl_get_queue_wave_state_args& arguments);
void allocate_gws(Process& process, kfd_ioctl_alloc_queue_gws_args& arguments);

/// Takes a queue off the hardware and puts it back as it now stands. If it cannot be preempted,
/// resets the GPU and fails with ETIMEDOUT.
void reschedule(Process& process, Queue& queue, Descriptor descriptor);

Queue* find_by_doorbell(Process& process, const Device& device, std::uint32_t doorbell_id);

}  // namespace sim::kfd
