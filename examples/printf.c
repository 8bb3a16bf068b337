#include <barewave/device.h>

BW_KERNEL void roots(const float* values) {
  const uint32_t i = bw_global_id(0);
  bw_printf("item %u: %g\n", i, values[i]);
  bw_assert(values[i] >= 0);
  bw_printf("item %u: its root is %.3f\n", i, __builtin_sqrtf(values[i]));
}
