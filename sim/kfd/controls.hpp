// What a test can do to its own process's kernel, and what it can count. docs/simulator.md
// describes the files through which it does so. Thread-safe.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

#include "file.hpp"

namespace sim::kfd {

/// Which ioctls a failure is meant for: a KFD command's number, or one of these two.
using IoctlCommand = std::uint8_t;
inline constexpr IoctlCommand drm_commands = 0;
inline constexpr IoctlCommand any_command = 0xFF;

class Controls {
 public:
  // Each counts a call of the program's, and fails it if it was asked to.
  void before_ioctl(std::uint32_t request);
  void before_mmap();

  // Each fails the call that is `nth` from now, counting from 1. Zero takes that back.
  void fail_ioctl(std::uint32_t nth, int error, IoctlCommand command);
  void fail_mmap(std::uint32_t nth, int error) { mmap_failure_.arm(nth, error); }

  /// Fails one ioctl in this many, at random, with EINTR or EAGAIN. Zero stops it.
  void interrupt_ioctls(std::uint64_t one_in) { interrupt_one_in_ = one_in; }

  /// One "name number" a line.
  std::string counts() const;

 private:
  struct PlannedFailure {
    void arm(std::uint32_t nth, int number) {
      error = number;
      calls_left = nth;
    }

    std::atomic<int> error = 0;
    std::atomic<std::int64_t> calls_left = 0;
  };

  void count_down(PlannedFailure& failure);
  [[noreturn]] void inject(int error);

  PlannedFailure ioctl_failure_;
  PlannedFailure mmap_failure_;
  std::atomic<IoctlCommand> failing_command_ = any_command;
  std::atomic<std::uint64_t> interrupt_one_in_ = 0;

  std::atomic<std::uint64_t> ioctls_ = 0;
  std::atomic<std::uint64_t> mmaps_ = 0;
  std::atomic<std::uint64_t> injected_ = 0;
  std::array<std::atomic<std::uint64_t>, any_command + 1> by_command_{};
};

Controls& controls();

/// A file that takes commands, one a line, and carries them out when it is closed.
std::shared_ptr<File> open_control_file();

}  // namespace sim::kfd
