// Functions that are compiled twice, as C for the GPU and as C++ for the host, and must agree to
// the bit. Each maps three arbitrary words to one, and has no undefined behaviour.
#pragma once

#include <stdint.h>

// NOLINTBEGIN(modernize-*,readability-identifier-naming): this is also C.

// clang-format off
#define FOR_EACH_FUNCTION(X) \
  X(add32) X(add64) X(multiply32) X(multiply64) X(multiply_high) X(divide32) X(divide64) \
  X(divide_by_constant) X(narrow_integers) X(shifts) X(rotates) X(bit_counts) X(bit_fields) \
  X(byte_shuffle) X(saturate) X(overflow_flags) X(compare) X(float_basics) X(float_divide) \
  X(float_rounding) X(float_special) X(double_basics) X(double_divide) X(double_rounding) \
  X(conversions) X(half_basics) X(half_divide) X(collatz) X(switches) X(nested_loops) X(calls) \
  X(function_pointers) X(recursion) X(private_sort) X(private_bytes) X(constant_table) \
  X(struct_copy) X(mandelbrot)
// clang-format on

typedef uint64_t u64;
typedef uint32_t u32;
typedef int64_t i64;
typedef int32_t i32;

#define FUNCTION(name) static inline u64 name(u64 a, u64 b, u64 c)
#define NOT_INLINED static __attribute__((noinline))

static inline u64 mix(u64 hash, u64 value) { return (hash << 7 | hash >> 57) ^ value; }
static inline u64 mix4(u64 a, u64 b, u64 c, u64 d) { return mix(mix(mix(a, b), c), d); }

#define REINTERPRET(name, To, From)          \
  static inline To name(From from) {         \
    To to;                                   \
    __builtin_memcpy(&to, &from, sizeof to); \
    return to;                               \
  }
REINTERPRET(bits16, uint16_t, _Float16)
REINTERPRET(bits32, u32, float)
REINTERPRET(bits64, u64, double)
REINTERPRET(as_half, _Float16, uint16_t)
REINTERPRET(as_float, float, u32)
REINTERPRET(as_double, double, u64)

// These keep the sign and the mantissa, and hold the exponent in a range around 0.
static inline _Float16 some_half(u64 x) { return as_half((uint16_t)((x & 0x8FFF) + 0x3400)); }
static inline float some_float(u64 x) { return as_float(((u32)x & 0x87FFFFFF) + 0x3C000000); }
static inline double some_double(u64 x) {
  return as_double((x & 0x81FFFFFFFFFFFFFF) + 0x3F00000000000000);
}

FUNCTION(add32) { return mix((u32)a + (u32)b + (u32)c, (u32)a - ((u32)b << 3)); }
FUNCTION(add64) { return mix(a + b - c, 0 - a); }
FUNCTION(multiply32) { return mix((u32)a * (u32)b + (u32)c, (a & 0xFFFFFF) * (b & 0xFFFFFF)); }
FUNCTION(multiply64) { return a * b + c; }

FUNCTION(multiply_high) {
  return mix4((u64)(u32)a * (u32)b >> 32, (u64)((i64)(i32)a * (i32)c),
              (u64)((__uint128_t)a * b >> 64), c);
}

FUNCTION(divide32) {
  const u32 divisor = (u32)b >> (c & 31) | 1;
  const i32 signed_divisor = (i32)b >> (c & 15) | 1;
  const i32 dividend = (i32)a | 1;
  return mix4((u32)a / divisor, (u32)a % divisor, (u32)(dividend / signed_divisor),
              (u32)(dividend % signed_divisor));
}

FUNCTION(divide64) {
  const u64 divisor = b >> (c & 63) | 1;
  const i64 signed_divisor = (i64)b >> (c & 63) | 1;
  const i64 dividend = (i64)a | 1;
  return mix4(a / divisor, a % divisor, (u64)(dividend / signed_divisor),
              (u64)(dividend % signed_divisor));
}

FUNCTION(divide_by_constant) {
  return mix4((u32)a / 7, (u32)((i32)b % 10), c / 1000003, (u64)((i64)a / 16));
}

FUNCTION(narrow_integers) {
  const int16_t word = (int16_t)((int16_t)a * (int8_t)b);
  const uint8_t byte = (uint8_t)((uint8_t)a + (uint8_t)c);
  return mix4((u64)word, byte, (u64)((uint16_t)a / ((uint16_t)b | 1)),
              (u64)((int16_t)c >> (b & 15)));
}

FUNCTION(shifts) {
  return mix(mix4(a << (b & 63), a >> (c & 63), (u64)((i64)a >> (b & 63)), (u32)a << (c & 31)),
             (u32)((i32)a >> (b & 31)));
}

FUNCTION(rotates) {
  const u32 x = (u32)a;
  return mix(x << (b & 31) | x >> (-b & 31), a >> (c & 63) | a << (-c & 63));
}

FUNCTION(bit_counts) {
  return mix(mix4((u64)__builtin_popcountl(a), (u64)__builtin_clzl(b >> (c & 63) | 1),
                  (u64)__builtin_ctz((u32)b | 1U << 31), (u64)__builtin_ffs((i32)c)),
             (u64)__builtin_parity((u32)a));
}

FUNCTION(bit_fields) {
  const u32 mask = (1U << (c & 31)) - 1;
  return mix4((u32)a >> (b & 31) & mask, ((u32)a & mask) | ((u32)b & ~mask),
              (u32)((i32)((u32)a << 5) >> 20), ~(a ^ b) & c);
}

FUNCTION(byte_shuffle) {
  return mix4(__builtin_bswap32((u32)a), __builtin_bswap64(b), __builtin_bswap16((uint16_t)c),
              ((u32)a & 0xFF00) << 16 | ((u32)b >> 8 & 0xFF00) | ((u32)c & 0xFF));
}

static inline i64 clamp(i64 x, i64 low, i64 high) { return x < low ? low : x > high ? high : x; }

FUNCTION(saturate) {
  const u32 sum = (u32)a + (u32)b;
  const u32 capped_sum = sum < (u32)a ? UINT32_MAX : sum;
  return mix(mix4(capped_sum, (u32)a > (u32)c ? (u32)a - (u32)c : 0,
                  (u64)clamp((i64)(i32)a + (i32)b, INT32_MIN, INT32_MAX),
                  (u64)clamp((int16_t)a - (int16_t)c, INT16_MIN, INT16_MAX)),
             (u64)clamp((i32)c >> 22, 0, 255));
}

FUNCTION(overflow_flags) {
  i32 sum;
  u64 product;
  i64 difference;
  u64 flags = __builtin_add_overflow((i32)a, (i32)b, &sum);
  flags = flags * 2 + __builtin_mul_overflow(a >> 30, c >> 33, &product);
  flags = flags * 2 + __builtin_sub_overflow((i64)b, (i64)c, &difference);
  return mix4(flags, (u32)sum, product, (u64)difference);
}

FUNCTION(compare) {
  const u32 least = (u32)a < (u32)b ? (u32)a : (u32)b;
  const u64 most = (i64)a > (i64)b ? a : b;
  return mix4(least < (u32)c ? least : (u32)c, most,
              (u64)((i32)a <= (i32)c) + 2 * (u64)(b != c) + 4 * (u64)((int16_t)a > (int16_t)b),
              (i32)c < 0 ? 0 - (u32)c : (u32)c);
}

FUNCTION(float_basics) {
  const float x = some_float(a), y = some_float(b), z = some_float(c);
  return mix4(bits32(x * y - z), bits32(__builtin_fmaf(x, y, z)),
              bits32(__builtin_fminf(x, __builtin_fmaxf(y, z))),
              bits32(__builtin_copysignf(x, y) + __builtin_fabsf(z)));
}

FUNCTION(float_divide) {
  return mix(bits32(some_float(a) / some_float(b)),
             bits32(__builtin_sqrtf(__builtin_fabsf(some_float(c)))));
}

FUNCTION(float_rounding) {
  const float x = some_float(a), y = some_float(b), z = some_float(c);
  return mix(mix4(bits32(__builtin_floorf(x)), bits32(__builtin_ceilf(y)),
                  bits32(__builtin_truncf(z)), bits32(__builtin_rintf(x))),
             bits32(__builtin_roundf(y)));
}

/// Denormals, infinities and NaNs. A NaN's bits differ between machines, so only its presence
/// counts.
FUNCTION(float_special) {
  const float x = as_float((u32)a), y = as_float((u32)b);
  const float tiny = as_float((u32)c & 0x80FFFFFF) * 0.375F;
  const float quotient = x / y;
  const u64 flags = (u64)(x < y) + 2 * (u64)(x >= y) + 4 * (u64)(__builtin_isinf(x * y) != 0) +
                    8 * (u64)(__builtin_isnormal(x) != 0);
  return mix4(flags, bits32(tiny), __builtin_isnan(quotient) ? 1 : bits32(quotient),
              bits32(__builtin_ldexpf(some_float(a), (i32)(c & 511) - 256)));
}

FUNCTION(double_basics) {
  const double x = some_double(a), y = some_double(b), z = some_double(c);
  return mix4(bits64(x * y + z), bits64(__builtin_fma(x, y, -z)), bits64(__builtin_fmax(x, y)),
              x < z);
}

FUNCTION(double_divide) {
  return mix(bits64(some_double(a) / some_double(b)),
             bits64(__builtin_sqrt(__builtin_fabs(some_double(c)))));
}

FUNCTION(double_rounding) {
  return mix4(bits64(__builtin_floor(some_double(a))), bits64(__builtin_ceil(some_double(b))),
              bits64(__builtin_trunc(some_double(c))), bits64(__builtin_rint(some_double(a))));
}

FUNCTION(conversions) {
  const u64 from_integers =
      mix4(bits32((float)(i32)a), bits32((float)b), bits64((double)(i64)c), bits64((double)(u32)a));
  const u64 to_integers = mix4((u32)(i32)some_float(a), (u32)__builtin_fabs(some_double(b)),
                               (u64)(i64)(some_double(c) * 1e9), (u64)(i64)(some_float(b) * 1e12F));
  return mix4(from_integers, to_integers, bits32((float)some_double(a)),
              bits64((double)some_float(c)));
}

// One operation at a time, since the host holds an expression of halves in floats.
FUNCTION(half_basics) {
  const _Float16 x = some_half(a), y = some_half(b);
  return mix4(bits16(x + y), bits16(x * y), bits16((_Float16)some_float(c)),
              bits32((float)(x < y ? x : y)));
}

FUNCTION(half_divide) {
  return mix4(bits16(some_half(a) / some_half(b)), (u64)(int16_t)some_half(c),
              bits16((_Float16)(int8_t)a), 0);
}

FUNCTION(collatz) {
  u32 steps = 0;
  for (u32 n = (u32)(a & 63) + 1; n != 1; ++steps) n = n & 1 ? 3 * n + 1 : n / 2;
  return mix(steps, b ^ c);
}

FUNCTION(switches) {
  switch (a % 9) {
    case 0: return b;
    case 1: return b * 3;
    case 2: b += c; __attribute__((fallthrough));
    case 3: return b ^ c;
    case 5: return c > b ? c - b : 5;
    case 7: return b >> 9;
    default: return ~c;
  }
}

FUNCTION(nested_loops) {
  for (u32 outer = 0; outer < (a & 7); ++outer) {
    for (u32 inner = outer; inner < (b & 7); ++inner) {
      if (c >> inner & 1) continue;
      c = mix(c, outer * 8 + inner);
      if (c % 5 == 0) break;
      if (c % 32 == 1) return ~c;
    }
  }
  return c;
}

NOT_INLINED u64 leaf(u64 x, u32* counter) { return x * 31 + ++*counter; }
NOT_INLINED u64 branch(u64 x, u32* counter) { return leaf(leaf(x, counter) >> 3, counter); }

FUNCTION(calls) {
  u32 counter = (u32)c;
  const u64 result = a & 1 ? branch(b, &counter) : leaf(a, &counter);
  return mix(result, counter);
}

static u64 (*const operations[])(u64, u64, u64) = {add64, multiply64, rotates, compare};

FUNCTION(function_pointers) { return operations[c & 3](a, b, c); }

NOT_INLINED u64 tree(u32 depth, u64 seed) {
  return depth < 2 ? seed : mix(tree(depth - 1, seed + 1), tree(depth - 2, seed * 3));
}

FUNCTION(recursion) { return tree((u32)(a % 6), b) ^ c; }

FUNCTION(private_sort) {
  u32 values[12];
  for (u32 count = 0; count < 12; ++count) {
    a = a * 6364136223846793005 + b;
    u32 place = count;
    for (; place > 0 && values[place - 1] > a >> 32; --place) values[place] = values[place - 1];
    values[place] = (u32)(a >> 32);
  }
  return mix(values[c % 12], values[0]);
}

FUNCTION(private_bytes) {
  uint8_t counts[300] = {0};
  int16_t words[70] = {0};
  for (u32 shift = 0; shift < 64; shift += 8) {
    counts[(a >> shift) % 300]++;
    words[(b >> shift) % 70] = (int16_t)(c >> shift);
  }
  return mix4(counts[a % 300], counts[c % 300], (u64)words[b % 70], (u64)words[c % 70]);
}

static const u32 crc_table[16] = {
    0x00000000, 0x1DB71064, 0x3B6E20C8, 0x26D930AC, 0x76DC4190, 0x6B6B51F4, 0x4DB26158, 0x5005713C,
    0xEDB88320, 0xF00F9344, 0xD6D6A3E8, 0xCB61B38C, 0x9B64C2B0, 0x86D3D2D4, 0xA00AE278, 0xBDBDF21C};
static const char* const planets[] = {"Mercury", "Venus", "Earth", "Mars"};

FUNCTION(constant_table) {
  u32 crc = (u32)a;
  for (const char* letter = planets[b & 3]; *letter != 0; ++letter) {
    crc = crc >> 4 ^ crc_table[(crc ^ (u32)*letter) & 15];
  }
  return crc ^ c;
}

struct Record {
  uint8_t tag;
  double weight;
  uint16_t parts[9];
};

NOT_INLINED struct Record heavier(struct Record record, u32 part) {
  record.weight *= 2;
  record.parts[part] = record.tag;
  return record;
}

FUNCTION(struct_copy) {
  const struct Record before = {(uint8_t)a, some_double(b), {1, 2, 3, 4, 5, 6, 7, 8, 9}};
  const struct Record after = heavier(before, (u32)(c % 9));
  return mix4(bits64(after.weight), after.parts[a % 9], after.parts[c % 9], before.parts[c % 9]);
}

FUNCTION(mandelbrot) {
  const float real = (float)(a & 255) / 96 - 2, imaginary = (float)(b & 255) / 128 - 1;
  float x = 0, y = 0;
  u32 steps = 0;
  for (; steps < 16 + (c & 15) && x * x + y * y < 4; ++steps) {
    const float next = x * x - y * y + real;
    y = 2 * x * y + imaginary;
    x = next;
  }
  return mix(steps, bits32(x));
}

// NOLINTEND(modernize-*,readability-identifier-naming)
