// The processes of one simulated machine, as its kernel would know them.
//
// Each simulates the GPUs for itself. To share what a kernel shares, each answers the others on a
// socket in the abstract namespace, which needs no file and goes away with the process.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "engines/gpu.hpp"
#include "machine/card.hpp"
#include "machine/options.hpp"

namespace sim::kfd {
struct Process;
}

namespace sim::kfd::peers {

struct Summary {
  struct PerGpu {
    std::uint64_t vram_bytes;
    std::uint64_t evicted_microseconds;
    std::uint32_t sdma_slots;
    std::uint32_t stable_power_state;
  };

  std::uint32_t pid;
  std::uint32_t pasid;  ///< 0 for this process if it has opened only a render node.
  bool is_debugged;
  std::array<PerGpu, max_gpus> gpus;
};

struct QueueView {
  std::uint32_t pid;
  std::uint32_t card;
  std::uint32_t id;
  QueueSnapshot state;
};

struct WaveView {
  std::uint32_t pid;
  std::uint32_t card;
  WaveSnapshot state;
};

/// Starts answering the others, and gives the process its PASID.
std::uint32_t join(Process& process);
/// For a forked child, which inherited its parent's socket.
void leave();

// These three wait for no process's mutex, so the caller may hold its own.

std::vector<Summary> summaries();
void announce_reset(const Card& card);
/// Returns once the others have counted the change.
void announce_gfxoff_holds(const Card& card, std::int32_t change);

// The caller of these must not hold the process's mutex.

std::vector<QueueView> queues();
std::vector<WaveView> waves();

}  // namespace sim::kfd::peers
