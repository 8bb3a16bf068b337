// Operations across the lanes of a wave, and where the wave runs.
#pragma once

#include <barewave/device/language.h>

/// 32, or 64 with -mwavefrontsize64.
BW_INLINE_ uint32_t bw_wave_size(void) { return __builtin_amdgcn_wavefrontsize(); }

BW_INLINE_ uint32_t bw_lane(void) {
  const uint32_t low = __builtin_amdgcn_mbcnt_lo(~0U, 0);
  return bw_wave_size() == 32 ? low : __builtin_amdgcn_mbcnt_hi(~0U, low);
}

/// Bit n is set if lane n is active and its condition holds.
BW_INLINE_ uint64_t bw_ballot(bool condition) { return __builtin_amdgcn_ballot_w64(condition); }
BW_INLINE_ bool bw_any(bool condition) { return bw_ballot(condition) != 0; }
BW_INLINE_ bool bw_all(bool condition) { return bw_ballot(!condition) == 0; }

/// True in exactly one of the active lanes: the lowest.
BW_INLINE_ bool bw_is_first_lane(void) {
  return bw_lane() == (uint32_t)__builtin_ctzl(bw_ballot(true));
}

/// The value in `lane`, which must be active, and the same number in every lane.
BW_OVERLOAD_ uint32_t bw_broadcast(uint32_t value, uint32_t lane) {
  return (uint32_t)__builtin_amdgcn_readlane((int)value, (int)lane);
}

/// The value in `lane`, which each lane chooses. Every lane of the wave must be active.
BW_OVERLOAD_ uint32_t bw_shuffle(uint32_t value, uint32_t lane) {
  // On gfx11 the permute cannot cross between the halves of a wave64, so those are swapped first.
  const int source = (int)((lane & 31) | (bw_lane() & 32)) * 4;
  const int near = __builtin_amdgcn_ds_bpermute(source, (int)value);
  if (bw_wave_size() == 32) return (uint32_t)near;
  const int far = __builtin_amdgcn_ds_bpermute(source, (int)__builtin_amdgcn_permlane64(value));
  return (uint32_t)((lane ^ bw_lane()) & 32 ? far : near);
}

#define BW_THROUGH_BITS_(name, type)                  \
  BW_OVERLOAD_ type name(type value, uint32_t lane) { \
    uint32_t bits;                                    \
    __builtin_memcpy(&bits, &value, sizeof bits);     \
    bits = name(bits, lane);                          \
    __builtin_memcpy(&value, &bits, sizeof bits);     \
    return value;                                     \
  }
BW_THROUGH_BITS_(bw_broadcast, int32_t)
BW_THROUGH_BITS_(bw_broadcast, float)
BW_THROUGH_BITS_(bw_shuffle, int32_t)
BW_THROUGH_BITS_(bw_shuffle, float)

// bw_wave_sum, bw_wave_min and bw_wave_max give every lane the result. All must be active.
#define BW_REDUCTION_(name, type, combined)                     \
  BW_OVERLOAD_ type name(type value) {                          \
    for (uint32_t step = 1; step < bw_wave_size(); step *= 2) { \
      const type other = bw_shuffle(value, bw_lane() ^ step);   \
      value = combined;                                         \
    }                                                           \
    return value;                                               \
  }
#define BW_REDUCTIONS_(type)                                                \
  BW_REDUCTION_(bw_wave_sum, type, value + other)                           \
  BW_REDUCTION_(bw_wave_min, type, __builtin_elementwise_min(value, other)) \
  BW_REDUCTION_(bw_wave_max, type, __builtin_elementwise_max(value, other))
BW_REDUCTIONS_(uint32_t)
BW_REDUCTIONS_(int32_t)
BW_REDUCTIONS_(float)

/// The slot that a wave occupies. Preemption can move it to another.
struct bw_slot {
  uint32_t shader_engine;
  uint32_t shader_array;
  uint32_t wgp;
  uint32_t simd;
  uint32_t wave;
};

BW_INLINE_ struct bw_slot bw_hardware_id(void) {
  enum { hw_id1 = 23, all_32_bits = 31 << 11 };
  const uint32_t id = __builtin_amdgcn_s_getreg(hw_id1 | all_32_bits);
  const struct bw_slot slot = {.shader_engine = id >> 18 & 7,
                               .shader_array = id >> 16 & 1,
                               .wgp = id >> 10 & 15,
                               .simd = id >> 8 & 3,
                               .wave = id & 31};
  return slot;
}

/// The GPU's constant-rate clock, in ticks.
BW_INLINE_ uint64_t bw_clock(void) { return (uint64_t)__builtin_readsteadycounter(); }
