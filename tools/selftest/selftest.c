// The kernels of `barewave selftest`.
#include <barewave/device.h>

BW_KERNEL void add(uint32_t* values, uint32_t amount) { values[bw_global_id(0)] += amount; }

BW_KERNEL void nothing(void) {}

// Reads through both the vector and the scalar cache.
BW_KERNEL void add_first(uint32_t* restrict to, const uint32_t* restrict from) {
  to[bw_global_id(0)] = from[bw_global_id(0)] + from[0];
}

struct block {
  uint32_t words[1000];
};

BW_KERNEL void store_last(uint32_t* to, struct block from) { *to = from.words[999]; }

BW_KERNEL void enqueue_adds(uint32_t* values, uint32_t count, const struct bw_child_queue* queue,
                            uint64_t add_kernel) {
  for (uint32_t i = 0; i < count; ++i) {
    const struct {
      uint32_t* values;
      uint32_t amount;
    } arguments = {values + 64 * i, i + 1};
    const struct bw_launch launch = {.items = {64}, .group = {64}};
    bw_enqueue(queue, add_kernel, launch, &arguments, sizeof arguments);
  }
}

BW_KERNEL void number_grid(uint32_t* values) {
  const uint32_t row = bw_global_id(2) * bw_global_size(1) + bw_global_id(1);
  const uint32_t index = row * bw_global_size(0) + bw_global_id(0);
  values[index] += index;
}

BW_KERNEL void through_scratch(uint32_t* values) {
  const uint32_t id = bw_global_id(0);
  volatile uint32_t table[32];
  for (uint32_t i = 0; i < 32; ++i) table[i] = id + i;
  values[id] = table[id % 32];
}

// Reverses each workgroup of 256, through the top of 32 KiB of LDS.
BW_KERNEL void through_lds(uint32_t* values) {
  BW_LDS uint32_t shared[8192];
  shared[8191 - bw_local_id(0)] = bw_global_id(0);
  bw_barrier();
  values[bw_global_id(0)] = shared[8192 - 256 + bw_local_id(0)];
}

BW_KERNEL void count_lanes(uint32_t* values) {
  values[bw_global_id(0)] = __builtin_amdgcn_mbcnt_hi(~0U, __builtin_amdgcn_mbcnt_lo(~0U, 0));
}

BW_KERNEL void debugtrap(uint32_t* values) {
  __asm__ volatile("s_trap 3" ::: "memory");
  values[bw_global_id(0)] = bw_global_id(0);
}

BW_KERNEL void all_abort(void) { __builtin_trap(); }

// Each of the rest goes wrong in lane 5 of workgroup 2.
static bool chosen(void) { return bw_group_id(0) == 2 && bw_local_id(0) == 5; }

BW_KERNEL void aborts(void) {
  if (chosen()) __builtin_trap();
}

BW_KERNEL void asserts(void) { bw_assert(!chosen()); }

BW_KERNEL void traps(void) {
  if (chosen()) __asm__ volatile("s_trap 7");
}

BW_KERNEL void illegal(void) {
  if (chosen()) __asm__ volatile(".long 0xffffffff");
}

BW_KERNEL void divides(float* zero) {
  if (chosen()) *zero = __builtin_amdgcn_rcpf(*zero);
}

BW_KERNEL void loads(uint32_t* result, uint64_t address) {
  if (chosen()) *result = *(volatile __attribute__((address_space(1))) uint32_t*)address;
}

BW_KERNEL void spins(uint32_t* stop) {
  if (!chosen()) return;
  while (!__atomic_load_n(stop, __ATOMIC_ACQUIRE)) __builtin_amdgcn_s_sleep(10);
}

BW_KERNEL void aborts_later(uint32_t* go) {
  if (!chosen()) return;
  while (!__atomic_load_n(go, __ATOMIC_ACQUIRE)) __builtin_amdgcn_s_sleep(10);
  __builtin_trap();
}
