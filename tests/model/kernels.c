// Each result depends on the one before, so work that is lost, repeated or out of order shows.
#include <barewave/device.h>

BW_KERNEL void mix(uint32_t* to, const uint32_t* from, uint32_t salt) {
  const uint32_t i = bw_global_id(0);
  to[i] = to[i] * 3 + from[i] + salt;
}

// Reads through the scalar cache.
BW_KERNEL void broadcast(uint32_t* restrict to, const uint32_t* restrict from, uint32_t salt) {
  const uint32_t i = bw_global_id(0);
  to[i] = to[i] * 3 + from[0] + salt;
}

BW_KERNEL void through_lds(uint32_t* to, const uint32_t* from, uint32_t salt) {
  BW_DYNAMIC_LDS uint32_t shared[];
  const uint32_t i = bw_global_id(0);
  shared[bw_local_id(0)] = from[i];
  bw_barrier();
  to[i] = to[i] * 3 + shared[0] + salt;
}

#define THROUGH_SCRATCH(name, words)                                       \
  BW_KERNEL void name(uint32_t* to, const uint32_t* from, uint32_t salt) { \
    volatile uint32_t table[words];                                        \
    const uint32_t i = bw_global_id(0);                                    \
    table[salt % (words)] = from[i];                                       \
    to[i] = to[i] * 3 + table[salt % (words)] + salt;                      \
  }
THROUGH_SCRATCH(small_scratch, 8)
THROUGH_SCRATCH(large_scratch, 300)

BW_KERNEL void print(uint32_t* to, const uint32_t* from, uint32_t salt) {
  const uint32_t i = bw_global_id(0);
  if (i == 0) bw_printf("%u %u\n", salt, from[0]);
  to[i] = to[i] * 3 + from[i] + salt;
}

BW_KERNEL void enqueue(uint32_t* to, const uint32_t* from, uint32_t salt, uint32_t items,
                       const struct bw_child_queue* queue, uint64_t child) {
  const struct {
    uint32_t* to;
    const uint32_t* from;
    uint32_t salt;
  } arguments = {to, from, salt};
  const struct bw_launch launch = {.items = {items}, .group = {32}};
  if (!bw_enqueue(queue, child, launch, &arguments, sizeof arguments)) bw_abort("no room");
}

// Sets flags[1], and runs until the host sets flags[0].
BW_KERNEL void hold(uint32_t* flags) {
  __scoped_atomic_store_n(&flags[1], 1, __ATOMIC_RELEASE, __MEMORY_SCOPE_SYSTEM);
  while (__scoped_atomic_load_n(flags, __ATOMIC_ACQUIRE, __MEMORY_SCOPE_SYSTEM) == 0) {
    __builtin_amdgcn_s_sleep(8);
  }
}

BW_KERNEL void give_up(void) { bw_abort("as planned"); }

BW_KERNEL void trap(void) { __builtin_trap(); }
