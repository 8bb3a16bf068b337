// The GPU address space of one open render node. Guarded by the process's mutex.
#pragma once

#include <cstdint>
#include <map>
#include <memory>

#include "buffer.hpp"
#include "engines/gpu.hpp"

namespace sim::kfd {

class AddressSpace {
 public:
  static constexpr std::uint64_t end = std::uint64_t{1} << 48;

  struct Range {
    Mapping mapping;
    std::shared_ptr<Buffer> buffer;
    int queues = 0;       ///< How many queues keep it from being unmapped.
    bool by_gem = false;  ///< Mapped through the render node, not through KFD.
  };

  /// Makes this the address space of the process's KFD queues on `gpu`.
  void serve_queues_of(Gpu& gpu);
  bool serves_queues() const { return gpu_ != nullptr; }

  Range& map(const Mapping& mapping, std::shared_ptr<Buffer> buffer);
  /// Removes the range that starts at `address`.
  void unmap(std::uint64_t address);

  /// The range that holds `address`, or null.
  Range* find(std::uint64_t address);
  const std::map<std::uint64_t, Range>& ranges() const { return ranges_; }

 private:
  std::map<std::uint64_t, Range> ranges_;
  Gpu* gpu_ = nullptr;
};

}  // namespace sim::kfd
