#include <barewave/device.h>

BW_KERNEL void scale_and_add(unsigned* y, const unsigned* x, unsigned factor, unsigned n) {
  const unsigned i = bw_global_id(0);
  if (i < n) y[i] += factor * x[i];
}

// An array that is indexed at run time has to live in scratch.
BW_KERNEL void through_scratch(unsigned* y, unsigned pick) {
  const unsigned i = bw_global_id(0);
  volatile unsigned table[100];
  for (unsigned k = 0; k < 100; ++k) table[k] = i * 1000 + k;
  y[i] = table[pick];
}

BW_KERNEL void give_up(void) { __builtin_trap(); }
