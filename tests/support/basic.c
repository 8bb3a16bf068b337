// Small kernels for the tests of queues, graphs and memory.
#include <barewave/device.h>

BW_KERNEL void nothing(void) {}

// Not atomic, so launches that overlap or read a stale cache lose counts.
BW_KERNEL void increment(uint32_t* counter) { *counter += 1; }

BW_KERNEL void store(uint32_t* to, uint32_t value) { to[bw_global_id(0)] = value; }

BW_KERNEL void mix(uint32_t* to, const uint32_t* a, const uint32_t* b, uint32_t salt) {
  const uint32_t i = bw_global_id(0);
  to[i] = to[i] * 3 + a[i] * 5 + (b[i] ^ salt);
}

BW_KERNEL void place_in_grid(uint32_t* to) {
  const uint32_t x = bw_global_id(0), y = bw_global_id(1), z = bw_global_id(2);
  to[(z * bw_global_size(1) + y) * bw_global_size(0) + x] = 1 << 24 | z << 16 | y << 8 | x;
}

BW_KERNEL void reverse_in_dynamic_lds(uint32_t* values) {
  BW_DYNAMIC_LDS uint32_t shared[];
  shared[bw_local_id(0)] = values[bw_global_id(0)];
  bw_barrier();
  values[bw_global_id(0)] = shared[bw_group_size(0) - 1 - bw_local_id(0)];
}

#define SUM_IN_SCRATCH(name, count)                                                 \
  BW_KERNEL void name(uint32_t* to) {                                               \
    volatile uint32_t values[count];                                                \
    const uint32_t id = bw_global_id(0);                                            \
    _Pragma("nounroll") for (uint32_t i = 0; i < (count); ++i) values[i] = id + i;  \
    _Pragma("nounroll") for (uint32_t i = 0; i < (count); ++i) to[id] += values[i]; \
  }
SUM_IN_SCRATCH(sum_16_in_scratch, 16)
SUM_IN_SCRATCH(sum_200_in_scratch, 200)

BW_KERNEL void widths(uint64_t* to, uint8_t a, int16_t b, uint32_t c, uint64_t d, double e) {
  to[0] = a;
  to[1] = (uint64_t)b;
  to[2] = c;
  to[3] = d;
  to[4] = (uint64_t)e;
}

struct wide {
  uint32_t values[300];
};

BW_KERNEL void pick(uint32_t* to, struct wide from, uint32_t index) { *to = from.values[index]; }

// Holds its queue until the host writes the flag.
BW_KERNEL void await_flag(uint32_t* flag) {
  while (__scoped_atomic_load_n(flag, __ATOMIC_ACQUIRE, __MEMORY_SCOPE_SYSTEM) == 0) {
    __builtin_amdgcn_s_sleep(8);
  }
}
