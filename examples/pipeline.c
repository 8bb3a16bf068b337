#include <barewave/device.h>

BW_KERNEL void square(uint32_t* out, const uint32_t* in) {
  const uint32_t i = bw_global_id(0);
  out[i] = in[i] * in[i];
}
