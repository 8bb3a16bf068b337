#include "arithmetic.h"

#include <barewave/device.h>

// `_each` gives every work-item its own operands. `_once` takes them as arguments, which moves the
// work to the scalar unit.
#define KERNELS(name)                                       \
  BW_KERNEL void name##_each(u64* out, const u64* in) {     \
    const u32 i = bw_global_id(0);                          \
    out[i] = name(in[3 * i], in[3 * i + 1], in[3 * i + 2]); \
  }                                                         \
  BW_KERNEL void name##_once(u64* out, u64 a, u64 b, u64 c) { *out = name(a, b, c); }

FOR_EACH_FUNCTION(KERNELS)
