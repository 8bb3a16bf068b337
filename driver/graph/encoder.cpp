#include "graph/encoder.hpp"

#include <algorithm>
#include <bit>

#include "packets/pm4.hpp"

namespace barewave::graph {
namespace {

constexpr std::size_t chain_dwords = pm4::indirect_buffer(0, 0).size();

}  // namespace

Encoder::Encoder(Barrier barrier, std::uint64_t phase_word, const queue::Scratch& scratch)
    : barrier_(barrier), phase_word_(phase_word), scratch_(scratch) {
  // The last replay left its count here, and its arguments in the scalar cache.
  if (barrier == Barrier::release_and_wait) {
    append(pm4::write_data_head(phase_word, 1));
    dwords_.push_back(0);
  }
  append(pm4::acquire_mem(pm4::Caches::above_l2));
}

void Encoder::dispatch(Sync sync, const queue::Dispatch& dispatch,
                       const queue::LaunchValues& values) {
  // Registers are latched when a dispatch starts, so they can be set while the last one runs.
  pm4::Dwords<queue::ShaderRegisters::max_dwords> changed;
  std::uint32_t* end = registers_.set_program(changed.data(), dispatch, scratch_);
  end = registers_.set_user_data(end, dispatch, values);
  append({changed.data(), end});

  if (sync.wait) wait();
  if (sync.invalidate) append(pm4::acquire_mem(pm4::Caches::above_l2));
  append(std::bit_cast<pm4::Dwords<sizeof(queue::DispatchPackets) / sizeof(std::uint32_t)>>(
      queue::DispatchPackets(dispatch, values.arguments)));
}

void Encoder::wait() {
  ++waits_;
  if (barrier_ == Barrier::partial_flush) {
    append(pm4::cs_partial_flush());
  } else {
    append(pm4::release_mem({.address = phase_word_, .value = waits_}));
    append(pm4::wait_reg_mem(phase_word_, pm4::Compare::equal, waits_));
  }
}

void Encoder::append(std::span<const std::uint32_t> dwords) {
  const std::size_t used = dwords_.size() - buffer_starts_.back();
  if (used + dwords.size() + chain_dwords > pm4::max_indirect_dwords) {
    dwords_.resize(dwords_.size() + chain_dwords);
    buffer_starts_.push_back(dwords_.size());
  }
  dwords_.insert(dwords_.end(), dwords.begin(), dwords.end());
}

std::uint32_t Encoder::place(std::uint32_t* memory) const {
  std::ranges::copy(dwords_, memory);
  std::size_t end = dwords_.size();
  for (std::size_t index = buffer_starts_.size() - 1; index > 0; --index) {
    const std::size_t start = buffer_starts_[index];
    pm4::put(
        memory + start - chain_dwords,
        pm4::indirect_buffer(kfd::address_of(memory + start), arch::low_dword(end - start), true));
    end = start;
  }
  return arch::low_dword(end);
}

}  // namespace barewave::graph
