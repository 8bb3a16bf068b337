#include "engines/signal.hpp"

namespace sim {
namespace {

namespace offset {
constexpr u64 kind = 0;
constexpr u64 value = 8;
constexpr u64 event_slot = 16;
constexpr u64 event_id = 24;
constexpr u64 start_time = 32;
constexpr u64 end_time = 40;
}  // namespace offset

constexpr u64 user_kind = 1;
constexpr u64 alignment = 64;

void change_value(Hardware& hardware, u64 handle, const std::function<u64(u64)>& change) {
  Memory& memory = hardware.memory;
  // The host may reuse the structure as soon as it sees the value.
  const auto event_slot = memory.load<u64>(handle + offset::event_slot);
  const auto event_id = memory.load<u32>(handle + offset::event_id);
  const u64 address = handle + offset::value;
  const u64 old = memory.update(address, sizeof(u64), change, Client::command_processor);
  if (hardware.options.strict) hardware.ordering.word_written(address, low_half(change(old)));
  if (event_slot == 0) return;
  memory.store(event_slot, u64{event_id});
  hardware.interrupts.push_back({.source = Interrupt::Source::end_of_pipe, .context0 = event_id});
}

}  // namespace

bool is_signal(Hardware& hardware, u64 handle) {
  return handle % alignment == 0 && hardware.memory.load<u64>(handle + offset::kind) == user_kind;
}

u64 signal_value_address(u64 handle) { return handle + offset::value; }

void complete_signal(Hardware& hardware, u64 handle, std::optional<u64> start_time) {
  if (start_time) {
    hardware.memory.store(handle + offset::start_time, *start_time);
    hardware.memory.store(handle + offset::end_time, std::max(*start_time + 1, Gpu::clock()));
  }
  hardware.count_if_over_bus(&BusTraffic::confirmed_writes, handle);
  change_value(hardware, handle, [](u64 value) { return value - 1; });
}

void set_signal(Hardware& hardware, u64 handle, u64 value) {
  change_value(hardware, handle, [&](u64) { return value; });
}

}  // namespace sim
