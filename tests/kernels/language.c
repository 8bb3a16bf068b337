#include "language.h"

int c_step = 1;
int c_launches;

BW_KERNEL void from_c(int* values) {
  ROTATE_AND_REPORT(values, c_step);
  if (bw_global_id(0) == 0) ++c_launches;
}

static __attribute__((noinline)) uint32_t sum_to(uint32_t n) {
  volatile uint32_t frame[4] = {n};
  return n == 0 ? 0 : sum_to(n - 1) + frame[0];
}

BW_KERNEL void recurse(uint32_t* out) { out[bw_global_id(0)] = sum_to(bw_global_id(0)); }
