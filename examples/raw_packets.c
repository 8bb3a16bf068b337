#include <barewave/device.h>

/// The group size is a constant, so the kernel needs no hidden argument and no dispatch packet.
BW_KERNEL void count(uint32_t* out, uint32_t start) {
  const uint32_t i = bw_group_id(0) * 64 + bw_local_id(0);
  out[i] = start + i;
}
