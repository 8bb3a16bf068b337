// Queues and packets for a Rig, spelled out dword by dword. Tests change what they like of them.
#pragma once

#include <memory>

#include "rig/rig.hpp"

namespace rig {

using Sizes = std::array<u32, 3>;

struct Launch {
  Kernel kernel;
  u64 arguments = 0;
  Sizes items{64, 1, 1};
  Sizes group{64, 1, 1};
};

namespace gcr {
inline constexpr u32 instruction = 1 << 0;
inline constexpr u32 scalar = 1 << 7;
inline constexpr u32 vector = 1 << 8;
inline constexpr u32 l1 = 1 << 9;
inline constexpr u32 l2 = 1 << 14;
inline constexpr u32 near = scalar | vector | l1;
inline constexpr u32 all = 0xC3B1;
}  // namespace gcr

/// The first dword of RELEASE_MEM.
namespace event {
inline constexpr u32 plain = 0x514;
inline constexpr u32 write_back = 0x600514;
}  // namespace event

struct Stream {
  Stream& packet(u32 opcode, std::initializer_list<u32> body);
  Stream& set_sh(u32 offset, std::initializer_list<u32> values);
  Stream& set_uconfig(u32 address, u32 value);
  Stream& acquire(u32 gcr);
  Stream& release(u64 address, u32 value, u32 event = event::plain, bool interrupt = false);
  Stream& wait(u64 address, u32 value, bool offloaded = true);
  Stream& write(u64 address, u32 value);
  Stream& cond_exec(u64 address, u32 count);
  Stream& partial_flush();
  Stream& call(u64 address, u32 dwords, u32 flags = 1 << 23);
  Stream& dispatch(const Sizes& grid, u32 initiator = 0x8025);
  Stream& append(const Stream& other);

  /// Copies the stream into an indirect buffer, and gives the packet that calls it.
  Stream in_buffer(Rig& rig, u32 flags = 1 << 23) const;

  std::vector<u32> dwords;
};

class Queue {
 public:
  static constexpr u32 scratch_waves = 16;
  static constexpr u32 scratch_wave_bytes = 2048;

  /// `change` may alter the queue before it is added.
  Queue(Rig& rig, QueueFormat format, const std::function<void(sim::QueueConfig&)>& change = {});

  /// On either compute format: after everything earlier, and seeing what it and the host wrote.
  void launch(const Launch& launch);
  /// Asks for a write-back and a fence, and waits for it. False if it does not come in time.
  bool finish(std::chrono::milliseconds limit = std::chrono::seconds(20));

  [[nodiscard]] bool set_active(bool active, sim::Descriptor descriptor = sim::Descriptor::kept);

  /// Every register of a dispatch, and then the same with the dispatch packet.
  Stream registers(const Launch& launch) const;
  Stream dispatch(const Launch& launch) const { return registers(launch).dispatch(launch.items); }

  /// Writes into a PM4 or SDMA ring, and returns the write pointer that would submit it.
  u64 place(const Stream& stream);
  /// On an AQL queue, the stream goes in a vendor packet.
  void submit(const Stream& stream);

  using AqlPacket = std::array<u32, 16>;
  /// Barrier bit and system scopes.
  static constexpr u32 ordered = 0x1500;
  static AqlPacket aql_dispatch(const Launch& launch, u32 flags = ordered, u64 signal = 0);
  static AqlPacket aql_barrier(u32 header, std::initializer_list<u64> dependencies, u64 signal);
  void submit(std::span<const AqlPacket> packets);
  void submit(const AqlPacket& packet) { submit(std::span(&packet, 1)); }

  /// An amd_signal_t. Its value is `load<u64>(1)`.
  Buffer make_signal(u64 value);

  u64 read_pointer() const { return control.load<u64>(0x80 / 8); }
  void set_write_pointer(u64 value) const { control.store(0x38 / 8, value); }
  void ring_doorbell(u64 value) const { rig.doorbells.store(config.doorbell_id, value); }

  Rig& rig;
  Buffer ring;
  Buffer control;  ///< amd_queue_t, whatever the format.
  Buffer save_area;
  Buffer scratch;
  sim::QueueConfig config;
  sim::QueueId id;

 private:
  Buffer fence_;
  u32 fences_ = 0;
  u64 written_ = 0;  // Dwords or packets.
  Stream stream_;
};

}  // namespace rig
