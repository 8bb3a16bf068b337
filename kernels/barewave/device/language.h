// The spellings that differ between C, C++, OpenCL C and HIP.
#pragma once

#include <stdint.h>

#if !defined(__cplusplus) && !defined(__OPENCL_C_VERSION__)
#include <stdbool.h>
#endif

// BW_KERNEL marks a kernel, BW_DEVICE a function or variable that kernels use, and BW_LDS declares
// a workgroup's variable inside a kernel. BW_GLOBAL qualifies a pointer argument, which only OpenCL
// requires.
#if defined(__HIP__)
#define BW_KERNEL extern "C" __attribute__((global))
#define BW_DEVICE __attribute__((device))
#define BW_LDS __attribute__((shared))
#define BW_GLOBAL
#elif defined(__OPENCL_C_VERSION__)
#define BW_KERNEL __kernel
#define BW_DEVICE
#define BW_LDS __local
#define BW_GLOBAL __global
#else
#ifdef __cplusplus
#define BW_KERNEL extern "C" __attribute__((amdgpu_kernel))
#else
#define BW_KERNEL __attribute__((amdgpu_kernel))
#endif
#define BW_DEVICE
#define BW_LDS static __attribute__((address_space(3), loader_uninitialized))
#define BW_GLOBAL
#endif

#ifdef __OPENCL_C_VERSION__
#define BW_CONSTANT_SPACE_ __constant
#define BW_GLOBAL_SPACE_ __global
#define BW_STRING_ __constant char*
#else
#define BW_CONSTANT_SPACE_ __attribute__((address_space(4)))
#define BW_GLOBAL_SPACE_ __attribute__((address_space(1)))
#define BW_STRING_ const char*
#endif

#define BW_INLINE_ static inline BW_DEVICE __attribute__((always_inline, convergent))
