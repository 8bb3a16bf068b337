#include <barewave/device.h>

// Not atomic: launches that share a counter reach the full count only if each one waited for the
// last and saw its write.
BW_KERNEL void count(unsigned* counter) { ++*counter; }
