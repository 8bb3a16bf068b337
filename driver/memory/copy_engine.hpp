// An SDMA queue, and the staging memory through which it reaches the caller's own. Transfers run in
// the order they are made. One thread at a time.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <span>

#include "device/gpu.hpp"
#include "kfd/memory.hpp"
#include "kfd/queue.hpp"

namespace barewave::memory {

class CopyEngine {
 public:
  /// `check_health` is called while the engine is waited for, and throws if that is hopeless.
  CopyEngine(const device::Gpu& gpu, std::function<void()> check_health);

  /// Holds later transfers until the dword at `address` is 0.
  void hold_until_zero(std::uint64_t address);
  /// Sets the dword at `address` to 0 after the earlier transfers.
  void write_zero(std::uint64_t address);

  void copy(std::uint64_t to, std::uint64_t from, std::uint64_t bytes);
  /// Repeats `pattern`, of whose size `bytes` is a multiple.
  void fill(std::uint64_t to, std::uint64_t bytes, std::span<const std::byte> pattern);
  /// Has read all of `from` when it returns.
  void upload(std::uint64_t to, std::span<const std::byte> from);
  /// `to` is written during later calls, by `finish` at the latest.
  void download(std::span<std::byte> to, std::uint64_t from);

  /// Waits for every transfer, and completes the downloads.
  void finish();
  /// Completes the downloads that have arrived, without waiting.
  void deliver_arrived();
  /// Whether a download has yet to write some of these bytes.
  bool will_write(std::span<const std::byte> bytes) const;

 private:
  /// A stretch of staging memory, in use until the engine has written `ticket`.
  struct Chunk {
    std::uint64_t position;
    std::uint32_t ticket;
    std::span<std::byte> destination;  ///< Empty for an upload.
  };

  template <std::size_t Size>
  void emit(const std::array<std::uint32_t, Size>& packet);
  void publish();
  void begin_transfer();
  void end_transfer();
  std::uint64_t reserve_staging(std::size_t bytes);
  bool has_reached(std::uint32_t ticket) const;
  void wait_until(const std::function<bool()>& done);

  bool fence_has_system_bit_;
  std::function<void()> check_health_;
  kfd::Block ticket_page_;
  kfd::Block staging_;
  kfd::Queue queue_;

  std::uint64_t ring_position_ = 0;  ///< In bytes. Like the next, it never wraps.
  std::uint64_t staging_position_ = 0;
  std::uint32_t last_ticket_ = 0;
  std::deque<Chunk> chunks_;
  std::size_t pending_downloads_ = 0;
};

}  // namespace barewave::memory
