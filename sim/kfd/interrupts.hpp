// From a GPU's interrupt to an event, a queue's error payload or the debugger, after Linux's
// kfd_int_process_v11.c, which serves gfx12 too.
//
// `raise` runs on a GPU's thread and must not wait for the process's mutex, so whatever needs that
// goes to a worker thread. As on hardware, an exception therefore arrives late.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <vector>

#include "abi.hpp"
#include "check/random.hpp"
#include "engines/gpu.hpp"
#include "machine/options.hpp"

namespace sim::kfd {

struct Device;
struct Process;
struct Queue;

class Interrupts {
 public:
  explicit Interrupts(Process& process) : process_(process) {}

  void start_worker();
  void raise(Device& device, const Interrupt& interrupt);

  /// Has the worker evict all queues for a moment, about this often. Zero stops it.
  void evict_every(std::chrono::microseconds period);

 private:
  struct Pending {
    Device* device;
    Interrupt interrupt;
  };

  void work();
  std::chrono::microseconds random_time(std::chrono::microseconds longest);

  Process& process_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Pending> pending_;
  bool is_handling_ = false;
  std::chrono::microseconds eviction_period_{0};
  Random random_{options().seed};
};

// The caller of these two holds the process's mutex.

/// ORs exceptions into the payload that the queue's save area names, and sets the event beside it.
void send_to_runtime(Process& process, const Queue& queue, std::uint64_t exceptions);

/// Stops the device's queues for good, and then signals every memory event.
void stop_after_fault(Process& process, Device& device, const kfd_hsa_memory_exception_data& data);

}  // namespace sim::kfd
