// What a kernel needs, for C, C++, OpenCL C and HIP device code. It links to no library.
#pragma once

#include <barewave/device/language.h>

#include <barewave/device/grid.h>
