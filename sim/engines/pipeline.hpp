// The work of one compute queue that its packet processor has passed on. Dispatches overlap, in
// any order; what is to happen at the end of the pipe happens in order, after those before it.
#pragma once

#include <vector>

#include "engines/ring.hpp"
#include "engines/shader_engines.hpp"

namespace sim {

struct EndOfPipe {
  enum class Data : u8 { none, dword, qword, clock };

  /// Whether anybody can tell from it that earlier work has finished.
  bool is_observable() const { return data != Data::none || interrupt || signal != 0; }

  CacheActions caches;
  Data data = Data::none;
  u64 address = 0;
  u64 value = 0;
  std::optional<u32> interrupt;  ///< Its context.

  u64 signal = 0;  ///< An AQL completion signal.
  std::optional<u64> start_time;
  u64 releases_ring_to = 0;
};

class Pipeline {
 public:
  Pipeline(Hardware& hardware, Memory& memory, ShaderEngines& engines, QueueResources& queue,
           Ring& ring)
      : hardware_(hardware), memory_(memory), engines_(engines), queue_(queue), ring_(ring) {}

  bool is_empty() const { return count_ == 0; }
  bool is_full() const { return count_ == depth; }

  // These need room.
  void dispatch(const Launch& launch, const Actor& actor, const EndOfPipe& end);
  void at_end(const Actor& actor, const EndOfPipe& end);

  /// Whether all work has finished. If so it counts as waited for.
  bool drain();

  /// Runs waves for a slice of time, and finishes what it can. Returns whether anything was done.
  bool advance();

  /// What the oldest dispatch that has not ended is ordered after.
  std::optional<Tick> oldest_known() const;

  /// The dispatches that have waves on the hardware, oldest first.
  std::vector<Dispatch*> resident();

  /// Kills every wave and forgets all work.
  void abandon();

 private:
  // How far the packet processor runs ahead of the waves.
  static constexpr std::size_t depth = 64;

  struct Stage {
    Dispatch dispatch;
    bool running = false;
    u32 delay = 0;
    std::shared_ptr<Epoch> epoch;
    EndOfPipe end;
  };

  Stage& stage(std::size_t index) const { return *stages_[(first_ + index) % depth]; }
  Stage& push(const Actor& actor, const EndOfPipe& end);
  void check_scratch(const Scratch& scratch, const Actor& actor);
  bool run_waves();
  void finish(Stage& stage);
  void check_written_back(const Actor& packet) const;

  Hardware& hardware_;
  Memory& memory_;
  ShaderEngines& engines_;
  QueueResources& queue_;
  Ring& ring_;

  std::array<std::unique_ptr<Stage>, depth> stages_;
  std::size_t first_ = 0;
  std::size_t count_ = 0;
  std::size_t next_to_run_ = 0;

  std::shared_ptr<Epoch> open_epoch_;
  Scratch last_scratch_;
  std::shared_ptr<Epoch> last_scratch_epoch_;
};

}  // namespace sim
