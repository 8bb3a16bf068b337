// What the simulator tells a test about the process.
#pragma once

#include <cstdint>
#include <fstream>
#include <stdexcept>
#include <string>

namespace support {

inline constexpr const char* simulator_counts = "/sys/kernel/debug/barewave/counts";

inline bool is_simulated() { return std::ifstream(simulator_counts).is_open(); }

inline std::uint64_t simulator_count(const std::string& wanted) {
  std::ifstream counts(simulator_counts);
  std::string name;
  for (std::uint64_t value = 0; counts >> name >> value;) {
    if (name == wanted) return value;
  }
  throw std::runtime_error("the simulator does not count " + wanted);
}

}  // namespace support
