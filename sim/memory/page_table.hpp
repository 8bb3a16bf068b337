// One GPU address space. Any number of threads may look up while none maps or unmaps.
#pragma once

#include <map>
#include <vector>

#include "machine/pages.hpp"

namespace sim {

class PageTable {
 public:
  /// The range must be free.
  void map(const Mapping& mapping);
  /// Returns the pieces that were mapped.
  std::vector<Mapping> unmap(u64 address, u64 bytes);

  /// Null when nothing is mapped there.
  const Mapping* find(u64 address) const;
  bool covers(u64 address, u64 bytes) const;

 private:
  void split_at(u64 address);

  std::map<u64, Mapping> by_address_;
};

inline std::byte* host_address(const Mapping& mapping, u64 address) {
  return mapping.host + (address - mapping.address);
}

}  // namespace sim
