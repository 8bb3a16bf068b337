#pragma once

#include <memory>

#include "file.hpp"

namespace sim::kfd {

/// Opens /dev/kfd. All of a process's descriptors for it share that process's state.
std::shared_ptr<File> open_kfd();

}  // namespace sim::kfd
