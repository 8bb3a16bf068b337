// Every process's queues and waves, from sysfs and debugfs. Nothing here writes to a file, and
// nothing pauses the GPU, so a view can be torn.
#pragma once

#include <string>
#include <vector>

#include <barewave/device.hpp>

#include "inspect/finding.hpp"

namespace barewave::inspect {

struct ProcessQueues {
  struct Queue {
    std::uint64_t id = 0;
    std::string_view type;  ///< "compute", "SDMA", ...
    std::uint64_t gpu_id = 0;
    std::uint64_t ring_bytes = 0;
  };

  std::uint64_t pid = 0;
  std::string name;  ///< Empty when the process is in another pid namespace.
  std::vector<Queue> queues;
  /// What `add_queue_registers` found: one finding for each compute queue.
  std::vector<Finding> hardware;
};

/// The processes that have KFD open, by pid. Any user may ask.
std::vector<ProcessQueues> list_process_queues();

/// These two need root, and throw an Error that says so.
void add_queue_registers(std::vector<ProcessQueues>& processes,
                         const std::vector<DeviceInfo>& gpus);
Diagnosis read_waves(const DeviceInfo& gpu);

}  // namespace barewave::inspect
