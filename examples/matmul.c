// C = A x B, for row-major n x n matrices, with n a multiple of 16.
#include <barewave/device.h>

enum { tile = 16 };

/// A 16 x 16 workgroup computes one tile of C, and shares each pair of input tiles through LDS.
BW_KERNEL void tiled(float* c, const _Float16* a, const _Float16* b, uint32_t n) {
  BW_LDS float a_tile[tile][tile];
  BW_LDS float b_tile[tile][tile];
  const uint32_t x = bw_local_id(0), y = bw_local_id(1);
  const uint32_t column = bw_global_id(0), row = bw_global_id(1);

  float sum = 0;
  for (uint32_t start = 0; start < n; start += tile) {
    a_tile[y][x] = a[row * n + start + x];
    b_tile[y][x] = b[(start + y) * n + column];
    bw_barrier();
    for (uint32_t k = 0; k < tile; ++k) sum += a_tile[y][k] * b_tile[k][x];
    bw_barrier();
  }
  c[row * n + column] = sum;
}

// Lanes n and n + 16 hold row n of A's tile, and column n of B's and C's. On gfx11 both hold all of
// the inputs, and alternate results; on gfx12 each holds half of everything.
#ifdef __GFX12__
enum { held = 8 };
#define MULTIPLY_ADD __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12
static uint32_t input_index(uint32_t element, uint32_t half) { return 8 * half + element; }
static uint32_t result_row(uint32_t element, uint32_t half) { return 8 * half + element; }
#else
enum { held = 16 };
#define MULTIPLY_ADD __builtin_amdgcn_wmma_f32_16x16x16_f16_w32
static uint32_t input_index(uint32_t element, uint32_t half) { return element; }
static uint32_t result_row(uint32_t element, uint32_t half) { return 2 * element + half; }
#endif

typedef _Float16 inputs __attribute__((ext_vector_type(held)));
typedef float results __attribute__((ext_vector_type(8)));

/// A workgroup of one wave computes one tile of C, with the matrix instruction.
BW_KERNEL void wmma(float* c, const _Float16* a, const _Float16* b, uint32_t n) {
  const uint32_t lane = bw_lane() % tile, half = bw_lane() / tile;
  const uint32_t left = bw_group_id(0) * tile, top = bw_group_id(1) * tile;

  results sums = 0;
  for (uint32_t start = 0; start < n; start += tile) {
    inputs a_row, b_column;
    for (uint32_t element = 0; element < held; ++element) {
      const uint32_t k = start + input_index(element, half);
      a_row[element] = a[(top + lane) * n + k];
      b_column[element] = b[k * n + left + lane];
    }
    sums = MULTIPLY_ADD(a_row, b_column, sums);
  }
  for (uint32_t element = 0; element < 8; ++element) {
    c[(top + result_row(element, half)) * n + left + lane] = sums[element];
  }
}
