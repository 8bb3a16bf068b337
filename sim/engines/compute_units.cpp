#include "engines/compute_units.hpp"

#include <bit>

namespace sim {
namespace {

bool is_enabled(const WgpPosition& wgp, const CuMask& mask) {
  return (mask[wgp.engine] >> (16 * wgp.array + 2 * wgp.index) & 3) != 0;
}

}  // namespace

std::vector<WgpPosition> list_wgps(const Profile& profile) {
  std::vector<WgpPosition> wgps;
  for (u32 index = 0; index < profile.cus_per_array / 2; ++index) {
    for (u32 array = 0; array < profile.arrays_per_engine; ++array) {
      for (u32 engine = 0; engine < profile.shader_engines; ++engine) {
        if (2 * index < profile.cus_in(engine, array)) wgps.push_back({engine, array, index});
      }
    }
  }
  return wgps;
}

ComputeUnits::ComputeUnits(const Profile& profile) {
  for (const WgpPosition& position : list_wgps(profile)) {
    Wgp& wgp = wgps_.emplace_back(Wgp{.position = position});
    wgp.simds.fill({.vgpr_bytes_free = profile.vgpr_bytes_per_cu / Profile::simds_per_cu});
  }
}

bool ComputeUnits::place(Placement& placement, const Launch& launch, const CuMask& mask,
                         u32 engines) {
  for (std::size_t tried = 0; tried < wgps_.size(); ++tried) {
    placement.wgp = next_wgp_;
    if (++next_wgp_ == wgps_.size()) next_wgp_ = 0;
    Wgp& wgp = wgps_[placement.wgp];
    const bool allowed =
        is_enabled(wgp.position, mask) && (engines >> wgp.position.engine & 1) != 0;
    if (allowed && place_on(wgp, placement, launch)) return true;
  }
  return false;
}

bool ComputeUnits::place_on(Wgp& wgp, Placement& placement, const Launch& launch) {
  if (wgp.lds_bytes_free < launch.lds_bytes()) return false;
  auto simds = wgp.simds;
  u32 next = wgp.next_simd;
  for (u32 wave = 0, refusals = 0; wave < placement.waves; next = (next + 1) % simds_per_wgp) {
    Simd& simd = simds[next];
    const int slot = std::countr_one(simd.slots_taken);
    if (slot == Profile::waves_per_simd || simd.vgpr_bytes_free < launch.vgpr_bytes()) {
      if (++refusals == simds_per_wgp) return false;
      continue;
    }
    refusals = 0;
    simd.slots_taken |= static_cast<u16>(1U << slot);
    simd.vgpr_bytes_free -= launch.vgpr_bytes();
    placement.slots[wave++] = {static_cast<u8>(next), static_cast<u8>(slot)};
  }
  wgp.simds = simds;
  wgp.next_simd = next;
  wgp.lds_bytes_free -= launch.lds_bytes();
  return true;
}

void ComputeUnits::release(const Placement& placement, const Launch& launch) {
  Wgp& wgp = wgps_[placement.wgp];
  wgp.lds_bytes_free += launch.lds_bytes();
  for (u32 wave = 0; wave < placement.waves; ++wave) {
    const Placement::Slot slot = placement.slots[wave];
    wgp.simds[slot.simd].slots_taken &= static_cast<u16>(~(1U << slot.wave));
    wgp.simds[slot.simd].vgpr_bytes_free += launch.vgpr_bytes();
  }
}

u32 ComputeUnits::hardware_id(const Placement& placement, u32 wave) const {
  const WgpPosition& wgp = position(placement);
  const Placement::Slot slot = placement.slots[wave];
  return hw_id1::wave.with(slot.wave) | hw_id1::simd.with(slot.simd) | hw_id1::wgp.with(wgp.index) |
         hw_id1::array.with(wgp.array) | hw_id1::engine.with(wgp.engine) | hw_id1::dp_rate.with(1);
}

u32 ScratchSlots::engines_with_room(const Scratch& scratch, u32 waves) const {
  u32 engines = 0;
  for (u32 engine = 0; engine < engines_.size(); ++engine) {
    if (engines_[engine].taken + waves <= scratch.waves_per_engine) engines |= 1U << engine;
  }
  return engines;
}

ScratchSlots::Slot ScratchSlots::take(const Scratch& scratch, u32 engine) {
  std::vector<State>& slots = engines_[engine].slots;
  if (slots.size() < scratch.waves_per_engine) slots.resize(scratch.waves_per_engine);
  u32 index = scratch.waves_per_engine - 1;
  while (slots[index] == State::taken) --index;
  const Slot slot{index, slots[index] == State::never_used};
  slots[index] = State::taken;
  ++engines_[engine].taken;
  return slot;
}

void ScratchSlots::release(u32 engine, u32 index) {
  engines_[engine].slots[index] = State::free;
  --engines_[engine].taken;
}

}  // namespace sim
