#include <barewave/device.h>

BW_KERNEL void fill(uint32_t* run, uint32_t value) { run[bw_global_id(0)] = value; }

struct run {
  uint32_t length;
  uint32_t value;
};

/// Launches `fill` for each run, with a size that the host never looks at.
BW_KERNEL void expand(uint32_t* out, const struct run* runs, uint32_t count,
                      const struct bw_child_queue* queue, uint64_t fill_kernel) {
  for (uint32_t i = 0; i < count; ++i) {
    const struct {
      uint32_t* run;
      uint32_t value;
    } arguments = {out, runs[i].value};
    const struct bw_launch launch = {.items = {runs[i].length}, .group = {64}};
    if (!bw_enqueue(queue, fill_kernel, launch, &arguments, sizeof arguments)) {
      bw_abort("the child queue is full");
    }
    out += runs[i].length;
  }
}
