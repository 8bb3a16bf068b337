#include <barewave/device.h>

BW_KERNEL void saxpy(float* y, const float* x, float a, unsigned n) {
  const unsigned i = bw_global_id(0);
  if (i < n) y[i] += a * x[i];
}
