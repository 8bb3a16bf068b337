#include <barewave/device.h>

/// Each workgroup is one wave, which notes where it runs.
BW_KERNEL void probe(struct bw_slot* slots) {
  if (bw_is_first_lane()) slots[bw_group_id(0)] = bw_hardware_id();
  // A wave that ended at once would hand its slot to the next, and other WGPs might get none.
  for (int nap = 0; nap < 8; ++nap) __builtin_amdgcn_s_sleep(127);
}
