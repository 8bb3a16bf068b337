#include "kfd/event.hpp"

#include "kfd/thunk.hpp"

namespace barewave::kfd {
namespace {

HSA_EVENTTYPE thunk_type(Event::Kind kind) {
  switch (kind) {
    case Event::Kind::memory_fault: return HSA_EVENTTYPE_MEMORY;
    case Event::Kind::gpu_reset: return HSA_EVENTTYPE_HW_EXCEPTION;
    case Event::Kind::signal: break;
  }
  return HSA_EVENTTYPE_SIGNAL;
}

}  // namespace

Event::Event(Process& process, Kind kind) : process_(process) {
  HsaEventDescriptor descriptor{};
  descriptor.EventType = thunk_type(kind);
  const bool manual_reset = kind != Kind::signal;
  check(hsaKmtCreateEvent(&descriptor, manual_reset, false, &event_), "creating a KFD event");
}

Event::~Event() {
  if (!process_.is_inherited()) hsaKmtDestroyEvent(event_);
}

std::uint32_t Event::id() const { return event_->EventId; }

std::uint64_t Event::slot_address() const { return event_->EventData.HWData2; }

void Event::set() const noexcept { hsaKmtSetEvent(event_); }

// libhsakmt's own wait allocates, and in old releases has no ages and drops a reset's data.
bool wait_for_any(const Process& process, std::span<abi::EventData> events,
                  std::chrono::milliseconds timeout) {
  abi::WaitEvents request{.events = address_of(events.data()),
                          .count = static_cast<std::uint32_t>(events.size()),
                          .timeout_ms = static_cast<std::uint32_t>(timeout.count())};
  process.file().ioctl("waiting for the GPU", request);
  return request.result == abi::WaitEvents::Result::complete;
}

}  // namespace barewave::kfd
