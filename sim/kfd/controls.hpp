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

enum class Call { ioctl, mmap };

class Controls {
 public:
  /// Counts a call on a simulated device, and fails it if it was asked to.
  void before(Call call);

  /// Fails the call that is `nth` from now, counting from 1. Zero takes that back.
  void fail_call(Call call, std::uint64_t nth, int error);
  /// Fails one ioctl in this many, at random, with EINTR or EAGAIN. Zero stops it.
  void interrupt_ioctls(std::uint64_t one_in) { interrupt_one_in_ = one_in; }

  /// One "name number" a line.
  std::string counts() const;

 private:
  struct Counter {
    std::atomic<std::uint64_t> made = 0;
    std::atomic<std::uint64_t> failing = 0;
    std::atomic<int> error = 0;
  };

  Counter& counter(Call call) { return call == Call::ioctl ? ioctls_ : mmaps_; }

  Counter ioctls_;
  Counter mmaps_;
  std::atomic<std::uint64_t> interrupt_one_in_ = 0;
  std::atomic<std::uint64_t> injected_ = 0;
};

Controls& controls();

/// A file that takes commands, one a line, and carries them out when it is closed.
std::shared_ptr<File> open_control_file();

}  // namespace sim::kfd
