// The caches, which exist only while the rules are on.
//
// L2 is a real write-back cache: waves work on its copy, and the host sees their stores only after
// a write-back. The caches nearer to the waves never supply data. They keep what each line held
// when it was read, so that a read which hardware might serve from an old line can be reported.
//
// Waves on several threads may use the pages at once. Everything else needs the waves stopped.
#pragma once

#include <functional>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "check/origin.hpp"
#include "machine/pages.hpp"

namespace sim {

/// The lines of one page that a cache holds.
struct CachedPage {
  // The data is as good as uninitialised until a line is held, and not worth clearing.
  CachedPage() {}  // NOLINT(modernize-use-equals-default)

  /// Notes which lines a dispatch finds there already: only those can be stale for it.
  void visit(const Actor& dispatch, u64 lines_held);

  std::mutex mutex;
  std::atomic<u64> held = 0;
  u64 inherited = 0;
  Tick visitor = 0;
  alignas(u64) std::array<std::byte, page_bytes> data;
};

struct L2Page : CachedPage {
  void fill(u64 lines);

  /// The first of these bytes that memory has changed under.
  std::optional<u32> first_stale(Extent extent);

  // Accesses that go through to memory. The caller holds the mutex if waves are running.
  void read_through(Extent extent, std::byte* to);
  void write_through(Extent extent, const std::byte* from);
  u64 update_through(Extent word, const std::function<u64(u64)>& change);
  void write_back(Extent extent);

  std::byte* memory = nullptr;
  bool host_visible = false;
  ByteSet dirty;
  std::optional<Actor> first_writer;  ///< Since the last write-back.
  u64 address = 0;                    ///< As the first writer knew it.
};

class L2Cache {
 public:
  L2Page& page(const Mapping& mapping, u64 address);
  /// Call before a wave stores to the page.
  void will_write(L2Page& page, u64 address, const Actor& dispatch);

  /// Null if no line of the page around that host byte is here.
  L2Page* find(const std::byte* memory);
  const std::vector<L2Page*>& dirty_pages() const { return dirty_; }

  void write_back();
  /// Dirty bytes stay: only a write-back gets rid of them.
  void invalidate();
  /// Writes back and drops the lines of memory that is going away.
  void evict(const Mapping& mapping);
  /// Evicts everything once there is more than any real L2 holds.
  void trim();

 private:
  std::unordered_map<u64, L2Page> pages_;  // By host address, as L2 is physically addressed.
  std::vector<L2Page*> dirty_;
};

/// A page in the vector, scalar or instruction cache, and in the L1 behind it.
struct NearPage : CachedPage {
  /// Takes those of the lines that neither level has from `source`, the page as L2 supplies it.
  void fill(u64 lines, bool also_l1, const std::byte* source);
  u64 held_anywhere() const { return held | held_in_l1; }

  std::atomic<u64> held_in_l1 = 0;
};

class NearCache {
 public:
  NearPage& page(u64 address) { return pages_[page_of(address)]; }
  void invalidate(bool own_level, bool l1);
  void trim();

 private:
  std::unordered_map<u64, NearPage> pages_;  // By GPU address, which outlives an unmapping.
};

}  // namespace sim
