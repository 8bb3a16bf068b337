#include "address_space.hpp"

namespace sim::kfd {

void AddressSpace::serve_queues_of(Gpu& gpu) {
  gpu_ = &gpu;
  for (const auto& [address, range] : ranges_) gpu.map(range.mapping);
}

AddressSpace::Range& AddressSpace::map(const Mapping& mapping, std::shared_ptr<Buffer> buffer) {
  require(mapping.bytes != 0 && (mapping.address | mapping.bytes) % page_bytes == 0, EINVAL);
  require(mapping.address < end && mapping.bytes <= end - mapping.address, EINVAL);
  const auto next = ranges_.lower_bound(mapping.address);
  require(next == ranges_.end() || next->first >= mapping.address + mapping.bytes, EINVAL);
  require(find(mapping.address) == nullptr, EINVAL);

  if (gpu_ != nullptr) gpu_->map(mapping);
  return ranges_[mapping.address] = {mapping, std::move(buffer)};
}

void AddressSpace::unmap(std::uint64_t address) {
  const auto range = ranges_.find(address);
  require(range != ranges_.end(), ENOENT);
  require(range->second.queues == 0, EBUSY);
  if (gpu_ != nullptr) gpu_->unmap(address, range->second.mapping.bytes);
  ranges_.erase(range);
}

AddressSpace::Range* AddressSpace::find(std::uint64_t address) {
  const auto next = ranges_.upper_bound(address);
  if (next == ranges_.begin()) return nullptr;
  Range& range = std::prev(next)->second;
  return address - range.mapping.address < range.mapping.bytes ? &range : nullptr;
}

}  // namespace sim::kfd
