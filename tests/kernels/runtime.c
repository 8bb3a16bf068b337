// Kernels that use the device header's printf, assert, enqueue and hardware id.
#include <barewave/device.h>

BW_KERNEL void print_types(const char* text, float real) {
  bw_printf("plain 100%%\n");
  bw_printf("%d %u %lx %c %hhd\n", -1, 4000000000U, 0x123456789abcUL, 'x', (signed char)-3);
  bw_printf("%.3f %g %5.1f\n", real, 1e100, (double)(_Float16)2.5);
  bw_printf("[%*s] [%s] [%s] %p\n", 5, "ab", text, (char*)0, (void*)0x10);
  bw_printf("%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%s\n", 1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 1, 2, 3, 4, 5, "!");
}

BW_KERNEL void print_ids(void) { bw_printf("%u\n", bw_global_id(0)); }

BW_KERNEL void print_then_check(uint32_t limit) {
  if (bw_global_id(0) == limit && bw_global_id(1) == 1) bw_printf("about to fail\n");
  bw_assert(bw_global_id(0) < limit || bw_global_id(1) == 0);
}

BW_KERNEL void give_up(void) { bw_abort("no way on"); }

BW_KERNEL void where(struct bw_slot* slots, uint64_t* ticks) {
  const uint64_t start = bw_clock();
  slots[bw_group_id(0)] = bw_hardware_id();
  __builtin_amdgcn_s_sleep(10);
  ticks[bw_group_id(0)] = bw_clock() - start;
}

struct child_arguments {
  uint32_t* out;
  uint32_t value;
};

BW_KERNEL void child(uint32_t* out, uint32_t value) {
  BW_DYNAMIC_LDS uint32_t shared[];
  volatile uint32_t own[8];
  own[value % 8] = value;
  shared[bw_local_id(0)] = own[value % 8];
  out[bw_global_id(0)] += shared[bw_local_id(0)];
}

BW_KERNEL void parent(const struct bw_child_queue* queue, uint64_t kernel, uint32_t* out,
                      uint32_t* launched, uint32_t group) {
  const uint32_t me = bw_global_id(0);
  const struct child_arguments arguments = {out, me + 1};
  const struct bw_launch launch = {.items = {50}, .group = {group}, .lds_bytes = 4 * group};
  launched[me] = bw_enqueue(queue, kernel, launch, &arguments, sizeof arguments);
}

BW_KERNEL void count_down(const struct bw_child_queue* queue, uint64_t self, uint32_t left) {
  bw_printf("%u ", left);
  const struct {
    const struct bw_child_queue* queue;
    uint64_t self;
    uint32_t left;
  } arguments = {queue, self, left - 1};
  if (left > 0) bw_enqueue(queue, self, (struct bw_launch){0}, &arguments, sizeof arguments);
}
