// The few HIP calls that the tests make. The packaged runtime comes without its headers.
#pragma once

#include <cstddef>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

using hipHandle = struct hipOpaque*;
enum hipMemcpyKind { hipMemcpyDefault = 4 };

int hipGetDeviceCount(int* count);
int hipDeviceSynchronize();
int hipMalloc(void** pointer, std::size_t bytes);
int hipFree(void* pointer);
int hipMemset(void* pointer, int value, std::size_t bytes);
int hipMemcpy(void* to, const void* from, std::size_t bytes, hipMemcpyKind kind);

int hipModuleLoad(hipHandle* module, const char* path);
int hipModuleGetFunction(hipHandle* function, hipHandle module, const char* name);
int hipModuleLaunchKernel(hipHandle function, unsigned groups_x, unsigned groups_y,
                          unsigned groups_z, unsigned size_x, unsigned size_y, unsigned size_z,
                          unsigned lds_bytes, hipHandle stream, void** arguments, void** extra);

int hipStreamCreate(hipHandle* stream);
int hipStreamSynchronize(hipHandle stream);
int hipStreamWaitEvent(hipHandle stream, hipHandle event, unsigned flags);
int hipEventCreate(hipHandle* event);
int hipEventRecord(hipHandle event, hipHandle stream);

int hipStreamBeginCapture(hipHandle stream, int mode);
int hipStreamEndCapture(hipHandle stream, hipHandle* graph);
int hipGraphInstantiateWithFlags(hipHandle* executable, hipHandle graph, unsigned long long flags);
int hipGraphLaunch(hipHandle executable, hipHandle stream);
}
// NOLINTEND(readability-identifier-naming)
