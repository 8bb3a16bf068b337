// Buffer objects: the memory behind KFD allocations, GEM handles and dma-bufs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "file.hpp"
#include "machine/card.hpp"
#include "machine/mapping.hpp"

namespace sim::kfd {

constexpr std::uint64_t whole_pages(std::uint64_t bytes) {
  return (bytes + page_bytes - 1) & ~(page_bytes - 1);
}

/// Zeroed host pages that cost nothing until they are touched. The program maps them at an address
/// of its own, so nothing that it does to its mappings can make the GPU crash the process.
class Pages {
 public:
  explicit Pages(std::uint64_t bytes);
  ~Pages();
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;

  std::byte* data() const { return data_; }
  std::uint64_t bytes() const { return bytes_; }

  /// Serves an mmap, from the first page on.
  void* map(const MapRequest& request) const;

  /// Call before the first `map`, if `revoke` may follow.
  void make_revocable();
  /// From now on the program's mappings raise SIGBUS. Later ones work, and start as zeros.
  void revoke();

 private:
  std::byte* data_;
  std::uint64_t bytes_;
  int file_ = -1;  ///< Behind revocable pages.
};

enum class Domain { vram, gtt, userptr, doorbells, mmio };

struct Placement {
  Domain domain;
  bool cpu_access = true;
  bool coherent = false;
  bool uncached = false;
};

/// Holds its share of VRAM or system memory for as long as it lives.
class Buffer {
 public:
  /// Fails with ENOMEM when the domain is full.
  Buffer(const Card& owner, const Placement& where, std::uint64_t size);
  ~Buffer();
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  /// How `viewer`'s page tables describe the whole buffer at `address`.
  Mapping mapping_for(const Card& viewer, std::uint64_t address) const;

  const Card& card;
  const Placement placement;
  const std::uint64_t bytes;
  const std::uint64_t map_offset;  ///< What names it in an mmap of a render node.
  std::shared_ptr<Pages> pages;    ///< Null for userptr.
  std::uint64_t user_address = 0;
};

/// A new buffer in VRAM or GTT, with its pages.
std::shared_ptr<Buffer> make_buffer(const Card& card, const Placement& placement,
                                    std::uint64_t bytes);

std::uint64_t vram_used(const Card& card);
std::uint64_t vram_available(const Card& card);
std::uint64_t gtt_used();
/// Whether any buffer has ever had this mmap offset.
bool is_buffer_offset(std::uint64_t offset);

/// A buffer as a descriptor.
struct Dmabuf : File {
  Dmabuf(std::shared_ptr<Buffer> exported, bool may_write);
  void* map(const MapRequest& request) override;
  std::int64_t seek(std::int64_t offset, int whence) const;

  std::shared_ptr<Buffer> buffer;
  bool writable;
};

}  // namespace sim::kfd
