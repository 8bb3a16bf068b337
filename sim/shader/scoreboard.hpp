// The memory operations that a wave has issued and not yet waited for. The interpreter finishes
// each one at once; this remembers what hardware could still have in flight.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "shader/types.hpp"

namespace sim::shader {

// Operations of one stream finish in order, except scalar loads. A hardware counter may cover
// several streams: gfx11's lgkmcnt covers the last three.
enum class Stream : u8 { vector_load, vector_store, lds, scalar_load, message };

// Registers counted in 16-bit halves, because a load can fill half a VGPR. SGPRs come first.
struct RegisterRange {
  static constexpr unsigned first_vgpr = 256;

  bool is_vector() const { return first >= first_vgpr; }

  u16 first = 0;
  u16 count = 0;
};

class Scoreboard {
 public:
  struct Hazard {
    RegisterRange where;
    Stream stream;
    u64 issued_at;  // The PC of the load.
  };

  // Stores, and atomics that return nothing, which no wait has covered. Counted in every mode.
  unsigned stores_in_flight() const { return in_flight(Stream::vector_store); }

  unsigned in_flight(Stream stream) const {
    return static_cast<unsigned>(counter(stream).issued - counter(stream).finished);
  }

  // False when no register can be waiting for a result.
  bool awaits_results() const { return awaits_results_; }

  void issue(Stream stream) { ++counter(stream).issued; }

  // The operation last issued on `stream` will write these registers.
  void expect(Stream stream, RegisterRange registers, u64 pc);

  // A wait has ended with at most `remaining` operations of `stream` in flight.
  void wait(Stream stream, unsigned remaining) {
    if (stream == Stream::scalar_load && remaining != 0) return;
    if (in_flight(stream) <= remaining) return;
    counter(stream).finished = counter(stream).issued - remaining;
    awaits_results_ = (in_flight(Stream::vector_load) | in_flight(Stream::lds) |
                       in_flight(Stream::scalar_load) | in_flight(Stream::message)) != 0;
  }

  // Everything has arrived, as after a context save.
  void drain() {
    for (Counter& counter : counters_) counter.finished = counter.issued;
  }

  // A load that may yet write one of `registers`.
  std::optional<Hazard> find_hazard(RegisterRange registers) const {
    const size_t end = std::min<size_t>(registers.first + registers.count, slots_.size());
    const auto streams = streams_of(registers);
    for (size_t half = registers.first; half < end; ++half) {
      for (unsigned i = 0; i < streams.size(); ++i) {
        if (slots_[half].ticket[i] <= counter(streams[i]).finished) continue;
        return Hazard{{static_cast<u16>(half), 1}, streams[i], slots_[half].pc};
      }
    }
    return std::nullopt;
  }

 private:
  struct Counter {
    u64 issued = 0;
    u64 finished = 0;
  };

  // Two streams can write each kind of register. A ticket is an operation's number in its stream.
  struct Slot {
    std::array<u64, 2> ticket{};
    u64 pc = 0;
  };

  static std::array<Stream, 2> streams_of(RegisterRange registers) {
    if (registers.is_vector()) return {Stream::vector_load, Stream::lds};
    return {Stream::scalar_load, Stream::message};
  }

  Counter& counter(Stream stream) { return counters_[static_cast<unsigned>(stream)]; }
  const Counter& counter(Stream stream) const { return counters_[static_cast<unsigned>(stream)]; }

  std::array<Counter, 5> counters_{};
  bool awaits_results_ = false;
  std::vector<Slot> slots_;
};

}  // namespace sim::shader
