#include <barewave/device.h>

static void require_positive(int value) { bw_assert(value > 0); }

BW_KERNEL void checked(int* out, int value) {
  require_positive(value);
  *out = value;
}
