#include "queue/transfers.hpp"

#include <algorithm>
#include <cstring>
#include <functional>
#include <vector>

#include "fail.hpp"

namespace barewave::queue {
namespace {

using detail::CopySide;
using detail::QueueState;
using memory::CopyEngine;

constexpr std::size_t bounce_bytes = 16 << 20;

/// Where one side of a copy is, as this queue's GPU sees it.
enum class Place { own_buffer, callers_memory, other_gpu };

Place place_of(const CopySide& side, const detail::DeviceState& device) {
  if (side.region == nullptr) return Place::callers_memory;
  if (side.region->device_tag == device.tag) return Place::own_buffer;
  side.region->owner->device->gpu.require_own_process();
  return Place::other_gpu;
}

/// Null for VRAM.
std::byte* cpu_view(const CopySide& side) {
  return side.region != nullptr ? side.region->host
                                : static_cast<std::byte*>(const_cast<void*>(side.host));
}

/// The compute queue releases the copy engine when its earlier work has reached memory, and then
/// waits for the engine in turn.
void transfer(QueueState& queue, const std::function<void(CopyEngine&)>& transfers) {
  CopyEngine* const engine = queue.copy_engine();
  if (engine == nullptr) {
    queue.drain();
    queue.device.transfer_now(transfers);
    return;
  }

  const Completion& completion = queue.timeline->completion;
  const bool must_wait = !completion.is_drained() && completion.submitted() != queue.last_transfer;
  const detail::FenceState done(queue.timeline);
  const auto ready = must_wait ? queue.fence(Timeline::Wake::by_polling) : nullptr;
  try {
    if (ready) engine->hold_until_zero(kfd::address_of(&ready->signal().value));
    transfers(*engine);
    engine->write_zero(kfd::address_of(&done.signal().value));
    queue.writer->hold_until_zero(done.signal());
    queue.writer->invalidate_caches();
  } catch (const Error&) {
    // The engine is left with work that the queue does not cover.
    queue.timeline->discard();
    throw;
  }
  queue.last_transfer = completion.submitted();
}

/// Works for any two sides, and on any machine, since GPUs cannot always reach each other's memory.
void copy_through_host(QueueState& queue, const CopySide& to, const CopySide& from) {
  queue.drain();
  const auto download = [&](std::span<std::byte> bytes, std::size_t offset) {
    from.region->owner->device->transfer_now(
        [&](CopyEngine& engine) { engine.download(bytes, from.region->address + offset); });
  };
  const auto upload = [&](std::span<const std::byte> bytes, std::size_t offset) {
    to.region->owner->device->transfer_now(
        [&](CopyEngine& engine) { engine.upload(to.region->address + offset, bytes); });
  };

  std::byte* const destination = cpu_view(to);
  const std::byte* const source = cpu_view(from);
  if (destination != nullptr && source != nullptr) {
    std::memmove(destination, source, to.bytes);
  } else if (destination != nullptr) {
    download({destination, to.bytes}, 0);
  } else if (source != nullptr) {
    upload({source, to.bytes}, 0);
  } else {
    std::vector<std::byte> bounce(std::min(to.bytes, bounce_bytes));
    for (std::size_t offset = 0; offset < to.bytes; offset += bounce.size()) {
      const auto chunk = std::span(bounce).first(std::min(bounce.size(), to.bytes - offset));
      download(chunk, offset);
      upload(chunk, offset);
    }
  }
}

}  // namespace

void copy(QueueState& queue, CopySide to, CopySide from) {
  const std::size_t bytes = to.bytes;
  if (bytes != from.bytes) {
    fail("copy: the destination has {} bytes and the source {}; use view() for a part", bytes,
         from.bytes);
  }
  if (bytes == 0) return;
  if (to.region != nullptr && from.region != nullptr &&
      to.region->address < from.region->address + bytes &&
      from.region->address < to.region->address + bytes) {
    fail("copy: the destination and the source overlap");
  }

  const Place to_place = place_of(to, queue.device);
  const Place from_place = place_of(from, queue.device);
  if (to_place == Place::own_buffer && from_place == Place::own_buffer) {
    transfer(queue, [&](CopyEngine& engine) {
      engine.copy(to.region->address, from.region->address, bytes);
    });
  } else if (to_place == Place::own_buffer && from_place == Place::callers_memory) {
    transfer(queue, [&](CopyEngine& engine) {
      const std::span source(cpu_view(from), bytes);
      if (engine.will_write(source)) engine.finish();
      engine.upload(to.region->address, source);
    });
  } else if (to_place == Place::callers_memory && from_place == Place::own_buffer) {
    transfer(queue, [&](CopyEngine& engine) {
      engine.download({cpu_view(to), bytes}, from.region->address);
    });
  } else {
    copy_through_host(queue, to, from);
  }
}

void fill(QueueState& queue, const detail::Region& region, std::span<const std::byte> pattern) {
  if (region.bytes == 0) return;
  if (region.device_tag != queue.device.tag) fail("fill: the buffer belongs to another GPU");
  transfer(queue, [&](CopyEngine& engine) { engine.fill(region.address, region.bytes, pattern); });
}

}  // namespace barewave::queue
