#include <barewave/device.h>

int numbers[4] = {10, 20, 30, 40};
int* third = &numbers[2];
int zeros[2048];

BW_KERNEL void add(int* out, char small, double wide) {
  out[bw_global_id(0)] = *third + zeros[small] + (int)wide;
}
