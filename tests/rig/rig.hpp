// A simulated GPU with memory and code, and a record of its interrupts.
#pragma once

#include <array>
#include <chrono>
#include <functional>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "engines/gpu.hpp"
#include "machine/bits.hpp"

namespace rig {

using sim::high_half;
using sim::low_half;
using sim::QueueFormat;
using sim::u32;
using sim::u64;

inline constexpr u32 s_endpgm = 0xBFB00000;

enum class Kind {
  uncached,  ///< System memory, past L2.
  cached,    ///< VRAM that the host can see.
};

struct Buffer {
  template <class T = u32>
  T& at(std::size_t index = 0) const {
    return reinterpret_cast<T*>(host)[index];
  }
  // For words that the GPU may use at the same time.
  template <class T = u32>
  T load(std::size_t index = 0) const {
    return __atomic_load_n(&at<T>(index), __ATOMIC_ACQUIRE);
  }
  template <class T>
  void store(std::size_t index, T value) const {
    __atomic_store_n(&at<T>(index), value, __ATOMIC_RELEASE);
  }

  std::byte* host;
  u64 address;
  u64 bytes;
};

struct Kernel {
  u64 descriptor;
  u64 entry;
  u32 lds_bytes;
  u32 private_bytes;
  u32 rsrc1;
  u32 rsrc2;
  u32 rsrc3;
};

/// Polls until the condition holds. False if it has not within the time.
bool eventually(const std::function<bool()>& condition,
                std::chrono::milliseconds limit = std::chrono::seconds(20));

class Rig {
 public:
  explicit Rig(const std::string& target, const sim::GpuOptions& options = {});
  ~Rig();

  sim::Gpu& gpu() { return *gpu_; }
  bool is_gfx12() const { return profile.generation == sim::Generation::gfx12; }

  /// Zeroed, with an unmapped page after it.
  Buffer allocate(u64 bytes, Kind kind = Kind::uncached);
  /// Each on a cache line of its own.
  u64 arguments(std::initializer_list<u64> values);

  u64 symbol(const std::string& name) const { return symbols_.at(name); }
  Kernel kernel(const std::string& name) const;
  /// The host's view of the loaded code at that address.
  u32& code_at(u64 address) const { return code_.at((address - code_.address) / 4); }

  u32 next_doorbell() { return next_doorbell_++; }

  std::vector<sim::Interrupt> interrupts(sim::Interrupt::Source source);
  /// Waits for the first of that source, and throws if none comes.
  sim::Interrupt wait_for(sim::Interrupt::Source source);

  const sim::Profile& profile;
  Buffer doorbells{};

 private:
  void load_code();

  std::vector<Buffer> buffers_;
  u64 next_address_ = 0x7000'0000'0000;
  u32 next_doorbell_ = 5;
  Buffer code_{};
  Buffer arguments_{};
  u64 arguments_used_ = 0;
  std::map<std::string, u64> symbols_;
  std::mutex mutex_;
  std::vector<sim::Interrupt> interrupts_;
  std::unique_ptr<sim::Gpu> gpu_;
};

}  // namespace rig
