// What all the queues, modules and buffers of one GPU share. Each of them keeps it alive. Any
// thread may use it.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <span>

#include <barewave/buffer.hpp>

#include "device/gpu.hpp"
#include "fault/trap_area.hpp"
#include "kfd/memory.hpp"
#include "memory/copy_engine.hpp"
#include "memory/heap.hpp"
#include "memory/reclaimer.hpp"
#include "packets/aql.hpp"
#include "queue/catalog.hpp"

namespace barewave::queue {

/// How other threads get a queue's attention. A launch reads only `is_open`.
struct Gate {
  kfd::ForkAwareFlag is_open{false};
  /// A new queue must drop what the caches hold of earlier owners of its addresses.
  std::atomic<bool> caches_are_stale{true};
};

/// A kernel allocation that is released through the reclaimer.
struct BlockResource : memory::Resource {
  explicit BlockResource(kfd::Block memory) : block(std::move(memory)) {
    address = block.address();
  }

  kfd::Block block;
};

}  // namespace barewave::queue

namespace barewave::detail {

/// The shared handle to a resource. Dropping the last one starts its deferred release.
struct Allocation {
  Allocation(std::shared_ptr<DeviceState> device, std::unique_ptr<memory::Resource> resource)
      : device(std::move(device)), resource(std::move(resource)) {}
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation();

  std::uint64_t address() const { return resource->address; }
  template <class T = std::byte>
  T* data() const {
    return reinterpret_cast<T*>(address());
  }

  const std::shared_ptr<DeviceState> device;
  std::unique_ptr<memory::Resource> resource;
};

struct DeviceState : std::enable_shared_from_this<DeviceState> {
  /// Gives the GPU's one state, which is made if no handle to it is left.
  static std::shared_ptr<DeviceState> open(const device::Discovery& machine, std::size_t index,
                                           Traps traps);

  DeviceState(const device::Candidate& candidate, DeviceInfo info, Traps traps);
  DeviceState(const DeviceState&) = delete;
  DeviceState& operator=(const DeviceState&) = delete;
  ~DeviceState();

  const device::Gpu gpu;
  /// Marks this device's buffers and its kernels' pointer parameters.
  const std::uint64_t tag;
  memory::Heap heap;
  queue::Catalog catalog;
  memory::Reclaimer reclaimer;

  std::shared_ptr<Allocation> share(std::unique_ptr<memory::Resource> resource);
  std::shared_ptr<Allocation> allocate(std::size_t bytes, Memory memory,
                                       memory::Owner owner = memory::Owner::driver);

  /// VRAM that `upload` can write.
  kfd::Block allocate_for_upload(std::size_t bytes);
  /// Writes the start of such a block, for every later launch on any queue to see.
  void upload(const kfd::Block& block, std::span<const std::byte> bytes);

  /// For counters that kernels update atomically, which works in VRAM on any machine.
  std::shared_ptr<Allocation> allocate_zeroed_vram(std::size_t bytes);

  /// Runs transfers on the device's own copy engine and waits for them. Every later launch sees
  /// what they wrote.
  void transfer_now(const std::function<void(memory::CopyEngine&)>& transfers);
  /// SDMA queues are few, and shared by the whole machine, so only some queues get their own.
  /// The result holds such a place until it is dropped, or is null.
  std::shared_ptr<void> claim_copy_engine();

  void add_gate(queue::Gate& gate);
  void remove_gate(queue::Gate& gate);
  /// Makes every queue look at the device before its next launch.
  void close_gates(bool caches_are_stale);

  fault::TrapArea& trap_area() const { return *trap_area_.data<fault::TrapArea>(); }
  std::uint64_t trap_handler_address() const { return trap_handler_.address(); }

  /// An `amd_queue_t` that says what is true of every queue on this GPU.
  aql::QueueDescriptor blank_queue_descriptor() const;
  /// Where one lies, for kernels that want the queue pointer and are not started by AQL firmware.
  std::uint64_t queue_descriptor_address() const { return queue_descriptor_.address(); }

 private:
  kfd::Block trap_handler_;
  kfd::Block trap_area_;
  kfd::Block queue_descriptor_;

  std::mutex gates_mutex_;
  std::set<queue::Gate*> gates_;

  std::mutex copy_mutex_;
  std::optional<memory::CopyEngine> copy_engine_;
  std::atomic<int> claimed_copy_engines_{0};
};

}  // namespace barewave::detail
