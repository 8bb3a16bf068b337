// The figures of plans that have no counterpart in ROCr or HIP.
#pragma once

#include <barewave/device.hpp>

namespace benchmark {

/// Dwords for each dispatch, with both kinds of barrier.
void report_stream_sizes(const barewave::Device& gpu, const barewave::Module& module);
/// Nanoseconds of CPU time to prepare 10,000 and 100,000 launches.
void report_prepare_times(const barewave::Device& gpu, const barewave::Module& module);

}  // namespace benchmark
