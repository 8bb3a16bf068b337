#include "shader/machine.hpp"

#include <cstring>
#include <numeric>

namespace sim::shader::test {

Machine::Machine(Target target, Code program, unsigned wave_count)
    : code(std::move(program)), group{std::as_writable_bytes(std::span(lds)), wave_count} {
  for (unsigned i = 0; i < wave_count; ++i) {
    Wave& wave = waves.emplace_back(target.generation, target.lanes, 48, group);
    wave.pc = code_address;
    wave.mode = {.float_mode = 0xF0, .dx10_clamp = true, .ieee = true};
    wave.set_exec(wave.all_lanes());
    wave.set_pair(0, data_address);
    wave.scratch_base = data_address + scratch_offset;
    wave.scratch_bytes_per_lane = 64;
    std::iota(wave.vgpr[0].begin(), wave.vgpr[0].end(), 0);
  }
}

Machine::Machine(Target target, const std::string& program, unsigned wave_count)
    : Machine(target, assemble(target, {program})[0], wave_count) {}

Stop Machine::run(unsigned wave_index, u64 budget) {
  return shader::run(waves[wave_index], {*this, cache, counts, strict}, budget);
}

std::byte* Machine::find(u64 address, u64 bytes) {
  const u64 offset = address - data_address;
  if (offset >= data_bytes || offset + bytes > data_bytes) return nullptr;
  return reinterpret_cast<std::byte*>(memory.data()) + offset;
}

bool Machine::fetch(u64 address, std::span<u32> words) {
  const u64 first = (address - code_address) / 4;
  if (first + words.size() > code.size()) return false;
  std::memcpy(words.data(), &code[first], words.size_bytes());
  return true;
}

bool Machine::scalar_load(const Transfer& transfer, CachePolicy policy) {
  return load({&transfer, 1}, policy);
}

bool Machine::load(std::span<const Transfer> transfers, CachePolicy policy) {
  last_policy = policy;
  last_transfer_count = transfers.size();
  for (const Transfer& transfer : transfers) {
    const std::byte* source = find(transfer.address, transfer.bytes);
    if (source == nullptr) return false;
    std::memcpy(transfer.data, source, transfer.bytes);
  }
  return true;
}

bool Machine::store(std::span<const Transfer> transfers, CachePolicy policy) {
  last_policy = policy;
  last_transfer_count = transfers.size();
  for (const Transfer& transfer : transfers) {
    std::byte* destination = find(transfer.address, transfer.bytes);
    if (destination == nullptr) return false;
    std::memcpy(destination, transfer.data, transfer.bytes);
  }
  return true;
}

bool Machine::atomic(const Atomic& atomic, CachePolicy policy) {
  last_policy = policy;
  for (AtomicLane& lane : atomic.lanes) {
    std::byte* place = find(lane.address, atomic.bytes);
    if (place == nullptr) return false;
    std::memcpy(&lane.previous, place, atomic.bytes);
    const u64 next = atomic.apply(lane.previous, lane);
    std::memcpy(place, &next, atomic.bytes);
  }
  return true;
}

void Machine::control_cache(CacheOperation operation, Scope scope) {
  cache_operations.emplace_back(operation, scope);
}

void Machine::interrupt(const Wave& wave) { interrupts.push_back(wave.m0()); }

u64 Machine::request(const Wave& /*wave*/, Request what) {
  return what == Request::doorbell ? doorbell : 0;
}

}  // namespace sim::shader::test
