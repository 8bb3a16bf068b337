// A bare client of the simulated kernel, and tests that each get a process of their own: what a
// kernel keeps for a process cannot be undone.
#pragma once

#include <gtest/gtest.h>
#include <sys/ioctl.h>

#include <cerrno>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "kfd/abi.hpp"
#include "machine/options.hpp"
#include "support/simulated_process.hpp"
#include "support/use_machine.hpp"

namespace kfd_test {

namespace abi = sim::kfd::abi;

using namespace support;

/// Expects `body` to end its process with a report of this rule.
void expect_broken_rule(const std::string& rule, const std::function<void()>& body);

/// 0, or the errno.
template <class Arguments>
int call(int descriptor, unsigned long request, Arguments&& arguments) {
  return ioctl(descriptor, request, &arguments) < 0 ? errno : 0;
}

inline std::uint64_t address_of(const void* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

inline constexpr std::uint64_t page = 4096;
inline constexpr std::uint32_t full_access = 1U << 31 | KFD_IOC_ALLOC_MEM_FLAGS_EXECUTABLE;
inline constexpr std::uint32_t gtt =
    KFD_IOC_ALLOC_MEM_FLAGS_GTT | KFD_IOC_ALLOC_MEM_FLAGS_UNCACHED | full_access;
inline constexpr std::uint32_t userptr =
    KFD_IOC_ALLOC_MEM_FLAGS_USERPTR | KFD_IOC_ALLOC_MEM_FLAGS_UNCACHED | full_access;
inline constexpr std::uint32_t private_vram = KFD_IOC_ALLOC_MEM_FLAGS_VRAM | full_access;
inline constexpr std::uint32_t public_vram = private_vram | KFD_IOC_ALLOC_MEM_FLAGS_PUBLIC;

struct Memory {
  int error = 0;
  std::uint64_t address = 0;
  std::uint64_t handle = 0;
  std::uint64_t offset = 0;

  template <class T = std::uint32_t>
  volatile T& at(std::size_t index) const {
    return reinterpret_cast<volatile T*>(address)[index];
  }
  std::uint32_t low() const { return static_cast<std::uint32_t>(address); }
  std::uint32_t high() const { return static_cast<std::uint32_t>(address >> 32); }
};

struct Event {
  std::uint32_t id = 0;
  std::uint64_t slot = 0;  ///< Its address.
  kfd_event_data data{};   ///< From the last wait.
};

/// One GPU, with its address space acquired.
class Gpu {
 public:
  explicit Gpu(std::uint32_t index = 0);

  /// Allocated, and mapped for the CPU only.
  Memory try_allocate(std::uint64_t bytes, std::uint32_t flags) const;
  /// Mapped for this GPU too.
  Memory allocate(std::uint64_t bytes, std::uint32_t flags = gtt) const;
  int map(const Memory& memory) const;
  int unmap(const Memory& memory) const;
  int free(const Memory& memory) const;

  Event create_event(std::uint32_t type = KFD_IOC_EVENT_SIGNAL, bool auto_reset = true);
  /// Whether the event was signaled in time.
  bool wait(Event& event, std::uint32_t milliseconds = 5000) const;

  /// Arguments for CREATE_QUEUE that pass every check, with a ring of one page.
  abi::CreateQueue plan_queue(abi::QueueType type) const;
  int create(abi::CreateQueue& queue) const;
  int destroy(const abi::CreateQueue& queue) const;
  int enable_runtime(bool enable = true) const;

  int kfd;
  int render;
  std::uint32_t id;
  std::string properties;

 private:
  Memory event_page_;
};

class Queue {
 public:
  Queue(const Gpu& gpu, abi::QueueType type);

  /// Appends dwords at the write pointer, around the ring's end if need be, and rings.
  void submit(const std::vector<std::uint32_t>& dwords);
  std::uint64_t read_pointer() const;
  int set_percentage(std::uint32_t percentage) const;

  abi::CreateQueue arguments;

 private:
  int kfd_;
  std::uint64_t* doorbell_;
  std::uint64_t written_ = 0;
};

std::vector<std::uint32_t> pm4_write(std::uint64_t address, std::uint32_t value);
std::vector<std::uint32_t> sdma_fence(std::uint64_t address, std::uint32_t value);

/// Starts one wave of machine code on a PM4 queue.
void run_wave(const Gpu& gpu, Queue& queue, const std::vector<std::uint32_t>& code,
              bool privileged);

}  // namespace kfd_test
