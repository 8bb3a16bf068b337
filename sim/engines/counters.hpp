// The performance counters. They count what the simulator really executes, on each WGP: waves and
// instructions by class. TA_BUSY counts, in both CUs of a WGP, a clock for each of its vector
// memory instructions. Every other event, and every other block, reads as zero.
#pragma once

#include <vector>

#include "engines/compute_units.hpp"
#include "engines/spm.hpp"
#include "shader/interpreter.hpp"

namespace sim {

class Counters {
 public:
  Counters(const Profile& profile, const GpuOptions& options, Memory& spm_memory);

  // Registers go by their absolute dword address. These refuse one that is not simulated.
  [[nodiscard]] bool write(u32 address, u32 value);
  std::optional<u32> read(u32 address) const;

  void count_waves(u32 wgp, u32 waves);
  void count_instructions(u32 wgp, const shader::InstructionCounts& counts);

  /// How many instructions may run before they have to be counted.
  u64 sample_interval() const { return streaming_ ? spm_.interval() : ~u64{0}; }

  /// Outside a stable power state the counters' clock is gated, and they stand still.
  void set_clocked(bool clocked) { clocked_ = clocked; }
  void release_vmid();

  Spm& spm() { return spm_; }

 private:
  static constexpr u32 selects = 16;
  using PerSelect = std::array<u32, selects>;

  struct TaCounter {
    u32 select = 0;
    u64 running = 0;
    u64 sampled = 0;
  };

  struct Wgp {
    WgpPosition position;
    PerSelect select{};
    PerSelect running{};
    PerSelect sampled{};
    PerSelect streamed{};  // Since the last SPM sample.
    std::array<TaCounter, 2> ta{};
  };

  bool is_addressed(const WgpPosition& wgp, u32 index) const;
  const Wgp* wgp_to_read() const;
  void control(u32 value);
  void count(u32 wgp, u32 event, u64 amount);
  void stream_sample();

  bool gfx12_;
  std::vector<Wgp> wgps_;
  u32 gfx_index_ = 0xE0000000;
  u32 stages_ = 0;
  bool clocked_ = false;
  bool counting_ = false;
  bool streaming_ = false;
  u64 since_sample_ = 0;
  Spm spm_;
};

}  // namespace sim
