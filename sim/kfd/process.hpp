// What the kernel keeps for one process. It lasts as long as the address space does, whatever is
// closed, and a forked child starts with none.
//
// `mutex` guards everything here but `events`, `interrupts` and `userptrs`, which have their own.
// A GPU's thread never takes it, so its holder may wait for a GPU.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "abi.hpp"
#include "address_space.hpp"
#include "engines/gpu.hpp"
#include "events.hpp"
#include "interrupts.hpp"
#include "machine/card.hpp"
#include "memory.hpp"
#include "power.hpp"
#include "queues.hpp"

namespace sim::kfd {

class RenderNode;

/// The process's side of one GPU.
struct Device {
  static constexpr std::uint64_t doorbell_bytes = 8192;

  Device(const Card& own_card, Interrupts& interrupts);

  /// Where its queues' addresses point. Fails with ENODEV before ACQUIRE_VM.
  AddressSpace& address_space() const;
  kfd_process_device_apertures apertures() const;

  const Card& card;
  Gpu gpu;
  std::shared_ptr<RenderNode> acquired;
  std::shared_ptr<Pages> doorbells = std::make_shared<Pages>(doorbell_bytes);
  std::shared_ptr<Pages> mmio = std::make_shared<Pages>(page_bytes);
  std::uint32_t resets = 0;
  bool stopped = false;          ///< For good, by a VM fault or a reset.
  std::uint64_t exceptions = 0;  ///< Those that the debugger has not cleared.
  std::optional<kfd_hsa_memory_exception_data> first_fault;

  // Other processes ask for these, and must not wait for the mutex.
  std::atomic<std::uint32_t> sdma_slots = 0;  ///< One bit for each that its queues hold.
  PowerState stable_power_state;
  std::atomic<std::uint64_t> evicted_microseconds = 0;
  std::atomic<std::int32_t> gfxoff_holds = 0;  ///< As far as this process has heard.
};

struct Debugger {
  int descriptor;  ///< Gets a byte for each exception that is subscribed to.
  std::uint64_t subscribed = 0;
  std::uint64_t process_exceptions = 0;
};

struct Process {
  /// Null until the process has opened a device.
  static Process* current();
  static Process& get();

  /// Fails with EINVAL for an unknown id.
  Device& device(std::uint32_t gpu_id);

  std::mutex mutex;
  std::condition_variable_any debugger_acted;
  std::atomic<std::uint32_t> pasid = 0;  ///< 0 until /dev/kfd is opened.
  std::deque<Device> devices;

  std::map<std::uint64_t, Allocation> allocations;
  std::uint32_t last_handle = 0;
  std::uint64_t event_page_handle = 0;
  std::map<std::uint32_t, Queue> queues;

  abi::RuntimeInfo runtime;
  std::optional<Debugger> debugger;
  std::atomic<bool> is_debugged = false;  ///< With traps turned on. Other processes ask for this.
  int runtime_acknowledgements = 0;

  Userptrs userptrs;
  Events events;
  Interrupts interrupts{*this};
};

/// Resets a GPU, for this process alone. The caller holds the mutex.
void suffer_reset(Process& process, Device& device);

/// Resets a GPU for every process of the machine. The caller holds the mutex.
void reset_gpu(Process& process, Device& device);

}  // namespace sim::kfd
