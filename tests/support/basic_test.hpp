// A queue test with the kernels of basic.c loaded.
#pragma once

#include <gmock/gmock.h>

#include <atomic>
#include <cstdint>
#include <vector>

#include "basic_kernels.hpp"
#include "support/device_test.hpp"
#include "support/errors.hpp"

namespace support {

using Words = bw::Buffer<std::uint32_t>;

class BasicTest : public QueueTest {
 public:
  Words words(std::size_t count, bw::Memory memory = bw::Memory::host) const {
    return gpu.alloc<std::uint32_t>(count, memory);
  }

  bw::Module module = gpu.load(basic_kernels);
  bw::Kernel increment = module.kernel("increment");
  bw::Kernel store = module.kernel("store");
};

/// Keeps a queue busy until `release`, so that a test decides what is in flight.
class Hold {
 public:
  Hold(const BasicTest& test, bw::Queue& queue) : flag_(test.words(1)) {
    queue.launch(test.module.kernel("await_flag"), {}, flag_);
  }
  Hold(const Hold&) = delete;
  Hold& operator=(const Hold&) = delete;
  ~Hold() { release(); }

  void release() const { std::atomic_ref(flag_[0]).store(1); }

 private:
  Words flag_;
};

template <class T>
std::vector<T> contents(bw::Queue& queue, const bw::Buffer<T>& buffer) {
  std::vector<T> values(buffer.size());
  queue.copy(values, buffer);
  queue.wait();
  return values;
}

}  // namespace support
