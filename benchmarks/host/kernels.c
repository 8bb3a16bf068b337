#include <barewave/device.h>

// The mix, in which `y[0]` ends up as the number of launches that ran. All have hidden arguments.

BW_KERNEL void scale_and_add(unsigned* y, const unsigned* x, unsigned factor, unsigned n) {
  const unsigned i = bw_global_id(0);
  if (i < n) y[i] += factor * x[i];
}

BW_KERNEL void add_scaled_square(unsigned* y, const unsigned* x, unsigned factor, unsigned n) {
  const unsigned i = bw_global_id(0);
  if (i < n) y[i] += factor * x[i] * x[i];
}

// The grid's size comes from the dispatch packet.
BW_KERNEL void add_in_grid_stride(unsigned* y, const unsigned* x, unsigned factor, unsigned n) {
  for (unsigned i = bw_global_id(0); i < n; i += bw_global_size(0)) y[i] += factor * x[i];
}

BW_KERNEL void add_over_rows(unsigned* y, const unsigned* x, unsigned factor, unsigned n) {
  const unsigned i = bw_global_id(0);
  if (i < n && bw_global_id(1) == 1) y[i] += factor * x[i];
}

BW_KERNEL void add_through_lds(unsigned* y, const unsigned* x, unsigned factor, unsigned n) {
  BW_LDS unsigned tile[256];
  const unsigned i = bw_global_id(0);
  tile[bw_local_id(0)] = x[i];
  bw_barrier();
  if (i < n) y[i] += factor * tile[bw_local_id(0) & ~1U];
}

BW_KERNEL void add_through_dynamic_lds(unsigned* y, const unsigned* x, unsigned factor,
                                       unsigned n) {
  BW_DYNAMIC_LDS unsigned tile[];
  const unsigned i = bw_global_id(0);
  tile[bw_local_id(0)] = x[i];
  bw_barrier();
  if (i < n) y[i] += factor * tile[bw_local_id(0) & ~1U];
}

BW_KERNEL void add_through_scratch(unsigned* y, const unsigned* x, unsigned factor, unsigned n) {
  volatile unsigned table[16];
  const unsigned i = bw_global_id(0);
  table[n % 16] = x[i];
  if (i < n) y[i] += factor * table[n % 16];
}

BW_KERNEL void add_checked(unsigned* y, const unsigned* x, unsigned factor, unsigned n) {
  const unsigned i = bw_global_id(0);
  bw_assert(i < n);
  y[i] += factor * x[i];
}

// The mixed chain's kernels, which differ in registers and LDS as a transformer's do.

static float group_sum(float value) {
  BW_LDS float parts[256];
  parts[bw_local_id(0)] = value;
  bw_barrier();
  float sum = 0;
  for (unsigned k = 0; k < bw_group_size(0); ++k) sum += parts[k];
  return sum;
}

BW_KERNEL void normalise(float* y, const float* x) {
  const float value = x[bw_global_id(0)];
  y[bw_global_id(0)] = value * __builtin_amdgcn_rsqf(group_sum(value * value) + 1);
}

BW_KERNEL void project(float* y, const float* x, const float* weights) {
  const unsigned i = bw_global_id(0);
  float sum = 0;
#pragma unroll
  for (unsigned k = 0; k < 32; ++k) sum += weights[i * 32 + k] * x[k];
  y[i] = sum;
}

BW_KERNEL void rotate(float* y, float angle) {
  const unsigned i = 2 * bw_global_id(0);
  const float a = y[i], b = y[i + 1];
  y[i] = a * __builtin_amdgcn_cosf(angle) - b * __builtin_amdgcn_sinf(angle);
  y[i + 1] = a * __builtin_amdgcn_sinf(angle) + b * __builtin_amdgcn_cosf(angle);
}

BW_KERNEL void attend(float* y, const float* query, const float* key, const float* value) {
  const unsigned i = bw_global_id(0);
  const float score = __builtin_amdgcn_exp2f(query[i] * key[i]);
  y[i] = value[i] * score / group_sum(score);
}

BW_KERNEL void activate(float* y, const float* gate) {
  const unsigned i = bw_global_id(0);
  y[i] *= gate[i] / (1 + __builtin_amdgcn_exp2f(-gate[i]));
}
