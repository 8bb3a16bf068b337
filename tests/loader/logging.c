#include <barewave/device.h>

BW_KERNEL void checks(int value) { bw_assert(value > 0); }
BW_KERNEL void silent(int* out) { *out = 1; }
