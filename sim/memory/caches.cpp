#include "memory/caches.hpp"

#include "memory/host.hpp"
#include "memory/page_table.hpp"

namespace sim {
namespace {

constexpr std::size_t l2_capacity_pages = 4096;
constexpr std::size_t near_capacity_pages = 1024;
constexpr Extent whole_page{0, page_bytes};

u64 key_of(const std::byte* memory) { return page_of(reinterpret_cast<std::uintptr_t>(memory)); }

void copy_lines(u64 lines, std::byte* to, const std::byte* from) {
  for_each_bit(
      lines, [&](u32 line) { host::copy_line(to + line * line_bytes, from + line * line_bytes); });
}

/// Calls `visit(extent)` for each run of bytes that is in both, line by line.
template <class Visit>
void for_each_run(const ByteSet& set, Extent within, Visit visit) {
  for_each_bit(set.lines() & within.lines(), [&](u32 line) {
    for (u64 bytes = set.bytes_in(line) & within.bytes_in(line); bytes != 0;) {
      const auto first = static_cast<u32>(std::countr_zero(bytes));
      const auto length = static_cast<u32>(std::countr_one(bytes >> first));
      visit(Extent{line * line_bytes + first, length});
      bytes &= ~bit_run(first, first + length - 1);
    }
  });
}

}  // namespace

void CachedPage::visit(const Actor& dispatch, u64 lines_held) {
  if (visitor == dispatch.issued) return;
  visitor = dispatch.issued;
  inherited = lines_held;
}

void L2Page::fill(u64 lines) {
  const std::lock_guard lock(mutex);
  copy_lines(lines & ~held, data.data(), memory);
  held |= lines;
}

std::optional<u32> L2Page::first_stale(Extent extent) {
  bool differs = false;
  for_each_bit(extent.lines() & inherited, [&](u32 line) {
    const u32 start = line * line_bytes;
    const bool has_clean_bytes = (extent.bytes_in(line) & ~dirty.bytes_in(line)) != 0;
    if (has_clean_bytes && !host::same_line(&data[start], memory + start)) differs = true;
  });
  if (!differs) return std::nullopt;

  const std::lock_guard lock(mutex);
  for (u32 offset = extent.offset; offset < extent.end(); ++offset) {
    if (data[offset] != memory[offset] && !dirty.contains(offset)) return offset;
  }
  return std::nullopt;
}

void L2Page::read_through(Extent extent, std::byte* to) {
  host::read(to, memory + extent.offset, extent.bytes);
  for_each_run(dirty, extent, [&](Extent run) {
    std::memcpy(to + (run.offset - extent.offset), &data[run.offset], run.bytes);
  });
}

void L2Page::write_through(Extent extent, const std::byte* from) {
  host::write(&data[extent.offset], from, extent.bytes);
  host::write(memory + extent.offset, from, extent.bytes);
  dirty.remove(extent);
}

u64 L2Page::update_through(Extent word, const std::function<u64(u64)>& change) {
  write_back(word);
  const u64 old = host::update(memory + word.offset, word.bytes, change);
  host::update(&data[word.offset], word.bytes, [&](u64) { return change(old); });
  return old;
}

void L2Page::write_back(Extent extent) {
  for_each_run(dirty, extent,
               [&](Extent run) { host::write(memory + run.offset, &data[run.offset], run.bytes); });
  dirty.remove(extent);
}

L2Page& L2Cache::page(const Mapping& mapping, u64 address) {
  std::byte* memory = host_address(mapping, page_of(address));
  const auto [entry, is_new] = pages_.try_emplace(key_of(memory));
  if (is_new) {
    entry->second.memory = memory;
    entry->second.host_visible = mapping.host_visible;
  }
  return entry->second;
}

void L2Cache::will_write(L2Page& page, u64 address, const Actor& dispatch) {
  if (page.first_writer) return;
  page.first_writer = dispatch;
  page.address = page_of(address);
  dirty_.push_back(&page);
}

L2Page* L2Cache::find(const std::byte* memory) {
  const auto found = pages_.find(key_of(memory));
  return found == pages_.end() ? nullptr : &found->second;
}

void L2Cache::write_back() {
  for (L2Page* page : dirty_) {
    page->write_back(whole_page);
    page->dirty.clear();
    page->first_writer.reset();
  }
  dirty_.clear();
}

void L2Cache::invalidate() {
  std::erase_if(pages_, [](const auto& entry) { return !entry.second.first_writer; });
  for (L2Page* page : dirty_) {
    // A line with dirty bytes stays, and takes its other bytes from memory again.
    const auto kept = page->data;
    page->held = page->dirty.lines();
    page->inherited = 0;
    copy_lines(page->held, page->data.data(), page->memory);
    for_each_run(page->dirty, whole_page, [&](Extent run) {
      std::memcpy(&page->data[run.offset], &kept[run.offset], run.bytes);
    });
  }
}

void L2Cache::evict(const Mapping& mapping) {
  const u64 start = key_of(mapping.host);
  std::erase_if(dirty_,
                [&](const L2Page* page) { return key_of(page->memory) - start < mapping.bytes; });
  for_each_page_in(pages_, start, mapping.bytes, [&](u64 key, Extent) {
    pages_.at(key).write_back(whole_page);
    pages_.erase(key);
  });
}

void L2Cache::trim() {
  if (pages_.size() <= l2_capacity_pages) return;
  write_back();
  pages_.clear();
}

void NearPage::fill(u64 lines, bool also_l1, const std::byte* source) {
  const std::lock_guard lock(mutex);
  copy_lines(lines & ~held_anywhere(), data.data(), source);
  held |= lines;
  if (also_l1) held_in_l1 |= lines;
}

void NearCache::invalidate(bool own_level, bool l1) {
  if (!own_level && !l1) return;
  for (auto next = pages_.begin(); next != pages_.end();) {
    NearPage& page = next->second;
    if (own_level) page.held.store(0, std::memory_order_relaxed);
    if (l1) page.held_in_l1.store(0, std::memory_order_relaxed);
    page.inherited &= page.held_anywhere();
    next = page.held_anywhere() == 0 ? pages_.erase(next) : std::next(next);
  }
}

void NearCache::trim() {
  if (pages_.size() > near_capacity_pages) pages_.clear();
}

}  // namespace sim
