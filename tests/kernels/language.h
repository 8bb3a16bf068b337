// The body of the kernel that each language defines.
#pragma once

#include <barewave/device.h>

#define ROTATE_AND_REPORT(values, step)                                   \
  BW_LDS int tile[64];                                                    \
  const uint32_t me = bw_local_id(0);                                     \
  tile[me] = values[bw_global_id(0)];                                     \
  bw_barrier();                                                           \
  values[bw_global_id(0)] = tile[(me + 1) % bw_group_size(0)] + step;     \
  if (bw_global_id(0) == 70) bw_printf("%s %u %.1f\n", "item", me, 0.5F); \
  bw_assert(step > 0)
