#include <barewave/device.h>

/// Each workgroup says that it has arrived, and stays until the gate opens.
BW_KERNEL void hold(uint32_t* arrived, uint32_t* gate) {
  if (bw_local_id(0) == 0) __atomic_store_n(&arrived[bw_group_id(0)], 1, __ATOMIC_RELEASE);
  while (__atomic_load_n(gate, __ATOMIC_ACQUIRE) == 0) __builtin_amdgcn_s_sleep(127);
}

BW_KERNEL void count(uint32_t* total) { ++*total; }
