// Kernels whose work-items work together.
#include <barewave/device.h>

BW_KERNEL void coordinates(uint32_t* out) {
  const uint32_t item =
      (bw_global_id(2) * bw_global_size(1) + bw_global_id(1)) * bw_global_size(0) + bw_global_id(0);
  for (int axis = 0; axis < 3; ++axis) {
    out[item * 3 + axis] += bw_group_count(axis) << 24 | bw_group_size(axis) << 16 |
                            bw_group_id(axis) << 8 | bw_local_id(axis);
  }
}

/// An inclusive prefix sum within each workgroup of 256.
BW_KERNEL void scan(uint32_t* values) {
  BW_LDS uint32_t sums[256];
  const uint32_t me = bw_local_id(0);
  sums[me] = values[bw_global_id(0)];
  for (uint32_t step = 1; step < 256; step *= 2) {
    bw_barrier();
    const uint32_t earlier = me >= step ? sums[me - step] : 0;
    bw_barrier();
    sums[me] += earlier;
  }
  values[bw_global_id(0)] = sums[me];
}

/// Reverses each workgroup's values, with their halves in static and in dynamic LDS.
BW_KERNEL void reverse(uint32_t* values) {
  BW_LDS uint16_t low[1024];
  BW_DYNAMIC_LDS uint64_t high[];
  const uint32_t me = bw_local_id(0);
  const uint32_t other = bw_group_size(0) - 1 - me;
  low[me] = (uint16_t)values[bw_global_id(0)];
  high[me] = values[bw_global_id(0)] >> 16;
  bw_barrier();
  values[bw_global_id(0)] = (uint32_t)high[other] << 16 | low[other];
}

#define ATOMIC(operation, place, value) \
  __scoped_atomic_fetch_##operation(place, value, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE)

BW_KERNEL void histogram(uint32_t* bins, const uint32_t* values) {
  BW_LDS uint32_t counts[16];
  const uint32_t me = bw_local_id(0);
  if (me < 16) counts[me] = 0;
  bw_barrier();
  ATOMIC(add, &counts[values[bw_global_id(0)] % 16], 1);
  bw_barrier();
  if (me < 16) ATOMIC(add, &bins[me], counts[me]);
}

BW_KERNEL void atomics(uint64_t* out, const uint32_t* values) {
  const uint32_t value = values[bw_global_id(0)];
  ATOMIC(add, &out[0], value);
  ATOMIC(max, &out[1], value);
  ATOMIC(xor, (uint32_t*)&out[2], value);
  ATOMIC(min, (int32_t*)&out[3], (int32_t)value);
  ATOMIC(add, (float*)&out[4], (float)(value % 8));
  uint64_t seen = 0;
  while (!__scoped_atomic_compare_exchange_n(&out[5], &seen, (seen + 1) * (value | 1) - 1, false,
                                             __ATOMIC_RELAXED, __ATOMIC_RELAXED,
                                             __MEMORY_SCOPE_DEVICE)) {
  }
}

BW_KERNEL void lanes(uint64_t* out, const uint32_t* values) {
  const uint32_t value = values[bw_global_id(0)];
  out += 8 * bw_global_id(0);
  out[0] = bw_wave_size() << 8 | bw_lane();
  out[1] = bw_ballot(value % 2);
  out[2] = bw_shuffle(value, value % bw_wave_size());
  out[3] = bw_broadcast(value, bw_wave_size() - 3);
  out[4] = bw_wave_sum(value);
  out[5] = (uint32_t)bw_wave_min((int32_t)value);
  out[6] = (uint64_t)bw_wave_max((float)(value % 1000));
  out[7] = 0;
  if (value % 2) out[7] = 4 * bw_is_first_lane() + 2 * bw_all(value % 2) + bw_any(value % 2 == 0);
}

static __attribute__((noinline)) uint32_t swap(uint32_t* place, uint32_t value) {
  const uint32_t old = *place;
  *place = value;
  return old;
}

/// One generic pointer reaches LDS, scratch or memory, by lane.
BW_KERNEL void generic_pointers(uint32_t* values) {
  BW_LDS uint32_t shared[64];
  const uint32_t me = bw_local_id(0);
  uint32_t own = 1;
  shared[me] = 2;
  values[me] = 3;
  uint32_t* const places[] = {&own, (uint32_t*)&shared[me], &values[me]};
  const uint32_t old = swap(places[me % 3], 7);
  values[me] = old * 1000 + own * 100 + shared[me] * 10 + values[me];
}
