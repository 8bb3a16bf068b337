// The files of debugfs that show queues and waves, for all processes of the machine.
#pragma once

#include <memory>
#include <string>

#include "file.hpp"
#include "machine/card.hpp"

namespace sim::kfd {

/// kfd/hqds: the registers of each hardware queue slot.
std::string hqds_text();

/// kfd/mqds: the descriptor of each queue, by process.
std::string mqds_text();

/// dri/N/amdgpu_regs, of which the queue registers are simulated.
std::shared_ptr<File> open_registers(const Card& card);

/// dri/N/amdgpu_wave.
std::shared_ptr<File> open_waves(const Card& card);

}  // namespace sim::kfd
