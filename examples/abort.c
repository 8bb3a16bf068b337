#include <barewave/device.h>

BW_KERNEL void look_up(uint32_t* keys, const uint32_t* table, uint32_t entries) {
  uint32_t* key = &keys[bw_global_id(0)];
  bw_assert(*key < entries);
  *key = table[*key];
}
