#include "queue/context.hpp"

#include <condition_variable>
#include <cstring>
#include <map>

namespace barewave::detail {
namespace {

constexpr int most_private_copy_engines = 3;

/// The open devices. An entry outlives its last handle until the state is destroyed, so that a new
/// state's trap handler is never removed by the old one's teardown.
struct OpenDevices {
  std::mutex mutex;
  std::condition_variable closed;
  std::map<const kfd::Gpu*, std::weak_ptr<DeviceState>> states;
};

OpenDevices& open_devices() {
  // Never destroyed, since a handle in a static variable may outlive it.
  static auto* const devices = new OpenDevices();
  return *devices;
}

void close_device(DeviceState* state) {
  // A forked child has none of the memory, and its locks may be held by threads that it lacks.
  if (state->gpu.is_inherited()) return;
  OpenDevices& devices = open_devices();
  const std::scoped_lock lock(devices.mutex);
  devices.states.erase(&state->gpu.kfd);
  delete state;
  devices.closed.notify_all();
}

/// A loop that allocates, launches and drops runs ahead of the GPU, and must not fail for that.
auto with_room(memory::Reclaimer& reclaimer, const auto& allocate) {
  reclaimer.collect();
  while (true) {
    try {
      return allocate();
    } catch (const Error&) {
      if (!reclaimer.await_release()) throw;
    }
  }
}

}  // namespace

Allocation::~Allocation() {
  if (device->gpu.is_inherited()) {
    static_cast<void>(resource.release());  // NOLINT(bugprone-unused-return-value): the parent's.
  } else {
    device->reclaimer.retire(std::move(resource));
  }
}

std::shared_ptr<DeviceState> DeviceState::open(const device::Discovery& machine, std::size_t index,
                                               Traps traps) {
  const device::Candidate& candidate = machine.at(index);
  const kfd::Gpu* const key = &kfd::Process::current().gpu(candidate.node);

  OpenDevices& devices = open_devices();
  std::shared_ptr<DeviceState> state;
  std::unique_lock lock(devices.mutex);
  devices.closed.wait(lock, [&] {
    const auto found = devices.states.find(key);
    return found == devices.states.end() || (state = found->second.lock()) != nullptr;
  });
  if (!state) {
    state = {new DeviceState(candidate, machine.describe(index), traps), close_device};
    devices.states[key] = state;
  }
  lock.unlock();

  state->gpu.require_usable();
  state->gpu.require(traps);
  return state;
}

DeviceState::DeviceState(const device::Candidate& candidate, DeviceInfo info, Traps traps)
    : gpu(candidate, std::move(info), traps),
      tag(first_device_tag + queue::reserve_ids()),
      heap(gpu.kfd),
      trap_area_(kfd::Block::allocate(gpu.kfd, sizeof(fault::TrapArea), kfd::Placement::system)),
      queue_descriptor_(
          kfd::Block::allocate(gpu.kfd, sizeof(aql::QueueDescriptor), kfd::Placement::system)) {
  *queue_descriptor_.data<aql::QueueDescriptor>() = blank_queue_descriptor();

  const auto code = fault::trap_handler_code(gpu.target.generation.isa);
  trap_handler_ = kfd::Block::allocate(gpu.kfd, code.size(), kfd::Placement::system);
  std::memcpy(trap_handler_.data(), code.data(), code.size());
  trap_area().initialize(gpu.is_self_attached());
  gpu.kfd.set_trap_handler(trap_handler_.address(), trap_area_.address());
}

DeviceState::~DeviceState() {
  copy_engine_.reset();
  gpu.kfd.remove_trap_handler();
}

std::shared_ptr<Allocation> DeviceState::share(std::unique_ptr<memory::Resource> resource) {
  return std::make_shared<Allocation>(shared_from_this(), std::move(resource));
}

std::shared_ptr<Allocation> DeviceState::allocate(std::size_t bytes, Memory memory,
                                                  memory::Owner owner) {
  return share(with_room(reclaimer, [&] { return heap.allocate(bytes, memory, owner); }));
}

kfd::Block DeviceState::allocate_for_upload(std::size_t bytes) {
  const auto placement = gpu.info.large_bar ? kfd::Placement::visible_vram : kfd::Placement::vram;
  return with_room(reclaimer, [&] { return kfd::Block::allocate(gpu.kfd, bytes, placement); });
}

void DeviceState::upload(const kfd::Block& block, std::span<const std::byte> bytes) {
  if (gpu.info.large_bar) {
    std::memcpy(block.data(), bytes.data(), bytes.size());
    gpu.kfd.flush_bar_writes(block.data(bytes.size() - 1));
    close_gates(true);
  } else {
    transfer_now([&](memory::CopyEngine& engine) { engine.upload(block.address(), bytes); });
  }
}

std::shared_ptr<Allocation> DeviceState::allocate_zeroed_vram(std::size_t bytes) {
  kfd::Block block = allocate_for_upload(bytes);
  upload(block, std::vector<std::byte>(bytes));
  return share(std::make_unique<queue::BlockResource>(std::move(block)));
}

void DeviceState::transfer_now(const std::function<void(memory::CopyEngine&)>& transfers) {
  gpu.require_usable();
  const std::scoped_lock lock(copy_mutex_);
  if (!copy_engine_) {
    copy_engine_.emplace(gpu, [this] {
      gpu.watcher.poll();
      gpu.require_usable();
    });
  }
  try {
    transfers(*copy_engine_);
    copy_engine_->finish();
  } catch (...) {
    // Its pending downloads point into the caller's memory.
    copy_engine_.reset();
    throw;
  }
  close_gates(true);
}

std::shared_ptr<void> DeviceState::claim_copy_engine() {
  const bool granted = ++claimed_copy_engines_ <= most_private_copy_engines;
  std::shared_ptr<void> claim(this, [this](void*) { --claimed_copy_engines_; });
  return granted ? claim : nullptr;
}

void DeviceState::add_gate(queue::Gate& gate) {
  const std::scoped_lock lock(gates_mutex_);
  gates_.insert(&gate);
}

void DeviceState::remove_gate(queue::Gate& gate) {
  const std::scoped_lock lock(gates_mutex_);
  gates_.erase(&gate);
}

void DeviceState::close_gates(bool caches_are_stale) {
  const std::scoped_lock lock(gates_mutex_);
  for (queue::Gate* gate : gates_) {
    // The reason comes first, since a queue reopens its gate and then looks for reasons.
    if (caches_are_stale) gate->caches_are_stale = true;
    *gate->is_open = false;
  }
}

aql::QueueDescriptor DeviceState::blank_queue_descriptor() const {
  return {.lds_aperture_high = arch::high_dword(gpu.kfd.lds_aperture),
          .scratch_aperture_high = arch::high_dword(gpu.kfd.scratch_aperture),
          .max_cu_id = gpu.kfd.node.compute_units - 1,
          .max_wave_id = gpu.kfd.node.waves_per_cu - 1};
}

}  // namespace barewave::detail
