// The streaming performance monitor: the RLC's registers, its muxsel RAM and its ring in memory.
#pragma once

#include <functional>
#include <vector>

#include "engines/compute_units.hpp"
#include "memory/memory.hpp"

namespace sim {

class Spm {
 public:
  /// `memory` is the address space of the reserved VMID.
  Spm(const Profile& profile, const GpuOptions& options, Memory& memory);

  void reserve_vmid() { has_vmid_ = true; }
  void release_vmid(bool is_streaming);

  /// `engines` has a bit for each that GRBM_GFX_INDEX selects. Other registers are ignored.
  void write(u32 address, u32 value, u32 engines);

  u64 interval() const;
  void start();

  /// Appends a sample. `sq_count(wgp, select)` gives a count since the last one.
  void sample(const std::function<u32(const WgpPosition&, u32)>& sq_count);

 private:
  static constexpr u32 slots_per_line = 16;
  using Line = std::array<u16, slots_per_line>;

  struct Segment {
    void write(u32 two_muxsels);

    std::vector<Line> muxsels = std::vector<Line>(256);
    u32 next_dword = 0;
  };

  void append(const Line& line);

  const Profile& profile_;
  const GpuOptions& options_;
  Memory& memory_;
  bool has_vmid_ = false;
  u32 control_ = 0;
  u32 base_low_ = 0;
  u32 base_high_ = 0;
  u32 ring_bytes_ = 0;
  u32 segment_sizes_ = 0;
  u32 written_bytes_ = 0;
  u64 last_time_ = 0;
  Segment global_;
  std::vector<Segment> engines_;
};

}  // namespace sim
