// Executes PM4 packets for a queue, whether they come from its ring or from an indirect buffer.
#pragma once

#include <vector>

#include "engines/compute_registers.hpp"

namespace sim {

/// The dwords of the packet that starts with this header, or 1 if it is no header.
u32 pm4_packet_dwords(u32 header);

class Pm4Processor {
 public:
  explicit Pm4Processor(Queue& queue) : queue_(queue), registers_(queue) {}

  /// Whether it is in the middle of a packet or an indirect buffer.
  bool is_busy() const { return has_packet_ || buffer_dwords_ != 0; }

  // As in Engine.
  bool blocks_preemption();
  void lose_position();

  /// Takes one whole packet, when it is not busy.
  void accept(std::span<const u32> packet);

  /// Takes an indirect buffer instead.
  void call(u64 address, u32 dwords) {
    buffer_ = address;
    buffer_dwords_ = dwords;
  }

  /// Executes one packet while it is busy. False if that has to wait.
  bool step();

  ComputeRegisters& registers() { return registers_; }

 private:
  using Body = std::span<const u32>;

  /// How the packet at hand waits, if it does.
  enum class Waiting { no, holding_the_pipe, offloaded };

  struct PacketType {
    const char* name = nullptr;
    u32 min_dwords = 0;  // Of the body.
    u32 max_dwords = 0;
    bool (Pm4Processor::*execute)(Body) = nullptr;  // Null if it is not simulated.
  };

  static const PacketType& packet_type(u32 opcode);

  bool fetch_from_buffer();
  bool execute();
  bool skip();
  bool malformed(std::string what, std::string fix);
  bool is_aligned(u64 address, u32 bytes);
  void write_register(u32 address, u32 value);
  bool launch(const Dimensions& grid, u32 initiator);
  bool poll(Body body, u64 address, u64 value, u64 reference, u64 mask);
  void check_stays_on_card(u64 address);
  u32 read_condition(u64 address);
  void note_write(u64 address, bool confirmed);

  // Each returns false to be called again later.
  bool nop(Body body);
  bool set_sh_reg(Body body);
  bool set_uconfig_reg(Body body);
  bool dispatch_direct(Body body);
  bool dispatch_indirect(Body body);
  bool cond_exec(Body body);
  bool indirect_buffer(Body body);
  bool event_write(Body body);
  bool acquire_mem(Body body);
  bool release_mem(Body body);
  bool wait_reg_mem(Body body);
  bool wait_reg_mem64(Body body);
  bool write_data(Body body);
  bool cond_write(Body body);
  bool copy_data(Body body);
  bool atomic_mem(Body body);
  bool dma_data(Body body);

  Queue& queue_;
  ComputeRegisters registers_;
  std::vector<u32> packet_;
  bool has_packet_ = false;
  u64 buffer_ = 0;  // What is left of the indirect buffer.
  u32 buffer_dwords_ = 0;
  u32 dwords_to_skip_ = 0;  // After a COND_EXEC that read zero.
  Waiting waiting_ = Waiting::no;
};

}  // namespace sim
