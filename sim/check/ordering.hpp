// Finds races between packets, whichever order the simulator happened to run them in.
//
// Each dispatch records the bytes that it touches. It stays "in flight" after its last wave, until
// something retires it: an end-of-pipe write, a partial flush or a barrier bit. Two packets race
// when their bytes conflict and neither knew that the other had retired.
//
// Everything here belongs to the GPU's thread, but waves on any thread add to a PageUse.
#pragma once

#include <deque>
#include <memory>
#include <unordered_map>

#include "check/origin.hpp"
#include "machine/pages.hpp"

namespace sim {

struct PageUse {
  /// The first instruction that touched the page in some way.
  struct Witness {
    Actor actor;
    u64 pc = 0;
  };

  ByteSet read;
  ByteSet written;
  ByteSet atomic;
  Witness reader;
  Witness writer;
};

/// By the GPU address of the page.
using Footprint = std::unordered_map<u64, PageUse>;

/// Dispatches of one queue that retire together.
struct Epoch {
  Tick retired = ~Tick{0};
  Footprint footprint;
};

class Ordering {
 public:
  explicit Ordering(u64 seed) : seed_(seed) {}

  Tick now() const { return now_; }
  Tick advance() { return ++now_; }

  /// Checks a dispatch whose waves have ended, and moves its footprint into its epoch.
  void dispatch_ended(const Actor& dispatch, Footprint& footprint,
                      const std::shared_ptr<Epoch>& epoch);

  /// Checks and records a range that a packet processor reads or writes by itself.
  void transfer(const Actor& packet, u64 address, u64 bytes, bool write);

  /// Remembers when a packet wrote a word, for a wait that later finds it.
  void word_written(u64 address, u32 value);
  /// When that value was written there; now, if it was not a packet that wrote it.
  Tick written_at(u64 address, u32 value) const;

  /// Drops what every packet to come is ordered after.
  void forget_until(Tick known);
  void forget_range(u64 address, u64 bytes);

 private:
  struct Transfer {
    Actor actor;
    u64 address;
    u64 bytes;
    bool write;
  };

  struct WordWrite {
    u64 address = 0;
    u32 value = 0;
    Tick tick = 0;
  };

  void check(const Footprint& later, const Footprint& earlier) const;
  void check(const Transfer& transfer, const Footprint& footprint) const;

  u64 seed_;
  Tick now_ = 0;
  std::deque<std::shared_ptr<Epoch>> epochs_;
  std::deque<Transfer> transfers_;
  std::array<WordWrite, 1024> words_;
};

}  // namespace sim
