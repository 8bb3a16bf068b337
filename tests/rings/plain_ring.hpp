// A ring in plain memory, with a reader that stands for the GPU and goes only as far as it is told.
#pragma once

#include <gtest/gtest.h>

#include <cstring>
#include <memory>
#include <vector>

#include "queue/aql_ring.hpp"
#include "queue/pm4_ring.hpp"

namespace rings {

namespace bw = barewave;

/// What the reader found for a launch of `store`.
struct Launched {
  std::uint32_t items;
  std::uint32_t value;

  bool operator==(const Launched&) const = default;
};

class PlainRing {
 public:
  static constexpr std::size_t ring_dwords = 1024;

  explicit PlainRing(bw::Protocol protocol) : is_pm4_(protocol == bw::Protocol::pm4) {
    bw::queue::RingSetup setup{.packets = std::as_writable_bytes(std::span(dwords_)),
                               .kernargs = kernargs_,
                               .read_pointer = &read_pointer_,
                               .doorbell = {&write_pointer, &bell},
                               .progress = &progress,
                               .vram_address = 0x7000,
                               .event_id = 5,
                               .event_slot = 0x8000};
    if (is_pm4_) {
      ring = std::make_unique<bw::queue::Pm4Ring>(setup, bw::dispatch::ScratchRegisters{});
    } else {
      ring = std::make_unique<bw::queue::AqlRing>(setup);
    }
  }

  /// False if nothing has been handed over that it has not read.
  bool read_packet() {
    if (position_ == write_pointer) return false;
    position_ += is_pm4_ ? read_pm4() : read_aql();
    read_pointer_ = is_pm4_ ? position_ % ring_dwords : position_;
    return true;
  }

  void read_all() {
    while (read_packet()) continue;
  }

  bw::queue::Progress progress;
  std::unique_ptr<bw::queue::Ring> ring;
  std::uint64_t write_pointer = 0;
  std::uint64_t bell = 0;
  std::vector<Launched> launched;
  std::vector<std::uint32_t> waits;  ///< PM4's numbers.

 private:
  static std::uint64_t address_at(const std::uint32_t* dwords) {
    return bw::arch::join_dwords(dwords[0], dwords[1]);
  }

  void note_launch(std::uint32_t items, std::uint64_t arguments) {
    std::uint32_t value = 0;
    std::memcpy(&value, &kernargs_.at(arguments - bw::kfd::address_of(kernargs_.data()) + 8), 4);
    launched.push_back({items, value});
  }

  std::size_t read_pm4() {
    using bw::pm4::Opcode;
    const std::uint32_t* const packet = &dwords_[position_ % ring_dwords];
    const std::size_t length = bw::pm4::packet_dwords(packet[0]);
    if (length == 0 || position_ % ring_dwords + length > ring_dwords ||
        position_ + length > write_pointer) {
      throw std::runtime_error("a broken packet at dword " + std::to_string(position_));
    }
    const auto opcode = static_cast<Opcode>(bw::pm4::header_opcode.get(packet[0]));
    if (opcode == Opcode::set_sh_reg &&
        static_cast<bw::pm4::Register>(packet[1]) == bw::pm4::Register::user_data_0) {
      arguments_ = address_at(&packet[length - 2]);
    } else if (opcode == Opcode::dispatch_direct) {
      note_launch(packet[1], arguments_);
    } else if (opcode == Opcode::release_mem) {
      released_ = packet[5];
      if (address_at(&packet[3]) == bw::kfd::address_of(&progress.checkpoints.value)) {
        progress.checkpoints.value = static_cast<std::int64_t>(address_at(&packet[5]));
      }
    } else if (opcode == Opcode::wait_reg_mem) {
      EXPECT_EQ(packet[4], released_);
      waits.push_back(progress.waits = packet[4]);
    }
    return length;
  }

  std::size_t read_aql() {
    const std::uint32_t* const packet = &dwords_[position_ * 16 % ring_dwords];
    if (static_cast<bw::aql::Type>(packet[0] & 0xFF) == bw::aql::Type::dispatch) {
      note_launch(packet[3], address_at(&packet[10]));
    } else if (address_at(&packet[14]) == bw::kfd::address_of(&progress.checkpoints)) {
      --progress.checkpoints.value;
    }
    return 1;
  }

  alignas(64) std::array<std::uint32_t, ring_dwords> dwords_{};
  std::vector<std::byte> kernargs_{bw::queue::Ring::kernarg_bytes_for(sizeof dwords_)};
  std::uint64_t position_ = 0;
  std::uint64_t read_pointer_ = 0;
  std::uint64_t arguments_ = 0;
  std::uint32_t released_ = 0;
  bool is_pm4_;
};

}  // namespace rings
