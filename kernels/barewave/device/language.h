// The spellings that differ between C, C++, OpenCL C and HIP.
//
//   BW_KERNEL void f(...)           a kernel, under its plain name
//   BW_DEVICE                       a function or variable that kernels use; only HIP requires it
//   BW_GLOBAL float* y              a kernel's pointer argument; only OpenCL requires it
//   BW_LDS float tile[64];          inside a kernel: shared by the workgroup, and not initialised
//   BW_DYNAMIC_LDS float rest[];    the launch's `lds_bytes`; OpenCL takes a `local` argument
#pragma once

#include <stdint.h>

#if !defined(__cplusplus) && !defined(__OPENCL_C_VERSION__)
#include <stdbool.h>
#endif

#if defined(__HIP__)
#define BW_KERNEL extern "C" __attribute__((global))
#define BW_DEVICE __attribute__((device))
#define BW_GLOBAL
#define BW_LDS __attribute__((shared))
#define BW_DYNAMIC_LDS extern __attribute__((shared, aligned(16)))
#elif defined(__OPENCL_C_VERSION__)
#define BW_KERNEL __kernel
#define BW_DEVICE
#define BW_GLOBAL __global
#define BW_LDS __local
#else
#ifdef __cplusplus
#define BW_KERNEL extern "C" __attribute__((amdgpu_kernel))
#else
#define BW_KERNEL __attribute__((amdgpu_kernel))
#endif
#define BW_DEVICE
#define BW_GLOBAL
#define BW_LDS static __attribute__((address_space(3), loader_uninitialized))
#define BW_DYNAMIC_LDS extern __attribute__((address_space(3), aligned(16)))
#endif

/// Turns a GPU address into a pointer to memory that is neither LDS nor scratch.
#define BW_AT_(type, address) ((BW_MEMORY_ type*)(uint64_t)(address))
#ifdef __OPENCL_C_VERSION__
#define BW_MEMORY_ __global
#define BW_CONSTANT_ __constant
#else
#define BW_MEMORY_ __attribute__((address_space(1)))
#define BW_CONSTANT_ const __attribute__((address_space(4)))
#endif

// `nodebug` gives the code its caller's line, which is the one a fault report should show.
#define BW_INLINE_ static inline BW_DEVICE __attribute__((always_inline, convergent, nodebug))
#define BW_OVERLOAD_ BW_INLINE_ __attribute__((overloadable))
