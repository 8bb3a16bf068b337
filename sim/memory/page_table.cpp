#include "memory/page_table.hpp"

namespace sim {

void PageTable::map(const Mapping& mapping) {
  if (mapping.bytes != 0) by_address_.emplace(mapping.address, mapping);
}

std::vector<Mapping> PageTable::unmap(u64 address, u64 bytes) {
  split_at(address);
  split_at(address + bytes);
  std::vector<Mapping> removed;
  auto next = by_address_.lower_bound(address);
  while (next != by_address_.end() && next->first < address + bytes) {
    removed.push_back(next->second);
    next = by_address_.erase(next);
  }
  return removed;
}

const Mapping* PageTable::find(u64 address) const {
  const auto after = by_address_.upper_bound(address);
  if (after == by_address_.begin()) return nullptr;
  const Mapping& mapping = std::prev(after)->second;
  return address - mapping.address < mapping.bytes ? &mapping : nullptr;
}

bool PageTable::covers(u64 address, u64 bytes) const {
  const u64 end = address + bytes;
  while (address < end) {
    const Mapping* mapping = find(address);
    if (mapping == nullptr) return false;
    address = mapping->address + mapping->bytes;
  }
  return true;
}

void PageTable::split_at(u64 address) {
  const Mapping* whole = find(address);
  if (whole == nullptr || whole->address == address) return;
  Mapping upper = *whole;
  upper.address = address;
  upper.bytes = whole->address + whole->bytes - address;
  upper.host = host_address(*whole, address);
  by_address_.at(whole->address).bytes -= upper.bytes;
  map(upper);
}

}  // namespace sim
