#include <barewave/device.h>

/// Each workgroup of 256 sums its values: first across lanes, then across waves through LDS.
BW_KERNEL void sum_groups(uint32_t* sums, const uint32_t* values, uint32_t count) {
  BW_LDS uint32_t wave_sums[256 / 32];
  const uint32_t i = bw_global_id(0);
  const uint32_t wave_sum = bw_wave_sum(i < count ? values[i] : 0);
  if (bw_lane() == 0) wave_sums[bw_local_id(0) / bw_wave_size()] = wave_sum;
  bw_barrier();

  if (bw_local_id(0) != 0) return;
  uint32_t sum = 0;
  for (uint32_t wave = 0; wave < 256 / bw_wave_size(); ++wave) sum += wave_sums[wave];
  sums[bw_group_id(0)] = sum;
}
