#include "memory/memory.hpp"

#include "memory/host.hpp"

namespace sim {

void Memory::map(const Mapping& mapping) { page_table_.map(mapping); }

bool Memory::unmap(u64 address, u64 bytes) {
  const std::vector<Mapping> removed = page_table_.unmap(address, bytes);
  for (const Mapping& mapping : removed) l2_.evict(mapping);
  recent_ = {};
  ++version_;
  return !removed.empty();
}

const Mapping& Memory::translate(u64 address, Client client, bool write) {
  const Mapping*& mapping = recent_[address / page_bytes % recent_.size()];
  if (mapping == nullptr || address - mapping->address >= mapping->bytes) {
    mapping = page_table_.find(address);
  }
  const bool allowed = mapping != nullptr && (!write || mapping->writable) &&
                       (client != Client::fetcher || mapping->executable);
  if (!allowed) throw VmFault{page_of(address), write, mapping != nullptr, client};
  return *mapping;
}

L2Page* Memory::in_l2(const Mapping& mapping, u64 address, Client client) {
  if (!has_caches_ || mapping.uncached || client == Client::sdma) return nullptr;
  return l2_.find(host_address(mapping, address));
}

void Memory::read(u64 address, std::span<std::byte> bytes, Client client) {
  while (!bytes.empty()) {
    const Mapping& mapping = translate(address, client, false);
    const Extent extent = Extent::first_of(address, bytes.size());
    if (L2Page* page = in_l2(mapping, address, client)) {
      page->read_through(extent, bytes.data());
    } else {
      host::read(bytes.data(), host_address(mapping, address), extent.bytes);
    }
    address += extent.bytes;
    bytes = bytes.subspan(extent.bytes);
  }
}

void Memory::write(u64 address, std::span<const std::byte> bytes, Client client) {
  while (!bytes.empty()) {
    const Mapping& mapping = translate(address, client, true);
    const Extent extent = Extent::first_of(address, bytes.size());
    if (L2Page* page = in_l2(mapping, address, client)) {
      page->write_through(extent, bytes.data());
    } else {
      host::write(host_address(mapping, address), bytes.data(), extent.bytes);
    }
    address += extent.bytes;
    bytes = bytes.subspan(extent.bytes);
  }
}

u64 Memory::update(u64 address, u32 bytes, const std::function<u64(u64)>& change, Client client) {
  address &= ~u64{bytes - 1};  // Packets have no field for the low bits.
  const Mapping& mapping = translate(address, client, true);
  if (L2Page* page = in_l2(mapping, address, client)) {
    return page->update_through(Extent::first_of(address, bytes), change);
  }
  return host::update(host_address(mapping, address), bytes, change);
}

void Memory::apply(const CacheActions& actions) {
  if (!has_caches_) return;
  vector_.invalidate(actions.invalidate_vector, actions.invalidate_l1);
  scalar_.invalidate(actions.invalidate_scalar, actions.invalidate_l1);
  instruction_.invalidate(actions.invalidate_instruction, actions.invalidate_l1);
  if (actions.write_back_l2) l2_.write_back();
  if (actions.invalidate_l2) l2_.invalidate();
  ++version_;
}

std::optional<Memory::DirtyByte> Memory::dirty_in(u64 address, u64 bytes) {
  if (l2_.dirty_pages().empty()) return std::nullopt;
  for (const u64 end = address + bytes; address < end; address = page_of(address) + page_bytes) {
    const Mapping* mapping = page_table_.find(address);
    if (mapping == nullptr) break;
    const L2Page* page = l2_.find(host_address(*mapping, address));
    if (page == nullptr) continue;
    if (const auto offset =
            page->dirty.first_shared_with(Extent::first_of(address, end - address))) {
      return DirtyByte{page_of(address) + *offset, *page->first_writer};
    }
  }
  return std::nullopt;
}

std::optional<Memory::DirtyByte> Memory::dirty_before(const Actor& packet) const {
  for (const L2Page* page : l2_.dirty_pages()) {
    const Actor& writer = *page->first_writer;
    const bool earlier =
        writer.origin.queue == packet.origin.queue && writer.issued < packet.issued;
    if (!page->host_visible || !earlier) continue;
    if (const auto offset = page->dirty.first_shared_with(page->dirty)) {
      return DirtyByte{page->address + *offset, writer};
    }
  }
  return std::nullopt;
}

void Memory::prepare_for_waves() {
  if (!has_caches_) return;
  l2_.trim();
  for (NearCache* cache : {&vector_, &scalar_, &instruction_}) cache->trim();
  ++version_;
}

}  // namespace sim
