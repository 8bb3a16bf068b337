// Turns a plan's dispatches and barriers into indirect buffers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <barewave/queue.hpp>

#include "graph/barriers.hpp"
#include "queue/shader_registers.hpp"

namespace barewave::graph {

class Encoder {
 public:
  /// `phase_word` is a dword of the plan's own, in which a replay counts its barriers.
  Encoder(Barrier barrier, std::uint64_t phase_word, const queue::Scratch& scratch);

  void dispatch(Sync sync, const queue::Dispatch& dispatch, const queue::LaunchValues& values);
  /// Waits for every dispatch so far.
  void wait();

  std::uint32_t waits() const { return waits_; }
  std::size_t bytes() const { return dwords_.size() * sizeof dwords_[0]; }

  /// Copies the buffers to `memory`, each chained to the next, and gives the first one's dwords.
  std::uint32_t place(std::uint32_t* memory) const;

 private:
  void append(std::span<const std::uint32_t> dwords);

  Barrier barrier_;
  std::uint64_t phase_word_;
  const queue::Scratch& scratch_;
  queue::ShaderRegisters registers_;
  std::uint32_t waits_ = 0;
  std::vector<std::uint32_t> dwords_;
  std::vector<std::size_t> buffer_starts_{0};
};

}  // namespace barewave::graph
