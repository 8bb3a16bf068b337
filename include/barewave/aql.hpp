// Raw AQL packets. A signal here is the GPU address of an `amd_signal_t`, or 0 for none.
#pragma once

#include <array>
#include <cstdint>

#include <barewave/export.hpp>
#include <barewave/launch.hpp>

namespace barewave::aql {

/// The 64 bytes of one ring slot.
struct Packet {
  std::array<std::uint32_t, 16> dwords{};
};

enum class Type : std::uint8_t {
  vendor = 0,
  invalid = 1,
  dispatch = 2,
  barrier_and = 3,
  barrier_or = 5,
};

/// How far a packet's cache actions reach.
enum class Scope : std::uint8_t { none, agent, system };

struct Ordering {
  bool barrier = true;  ///< Start only when every earlier packet has completed.
  Scope acquire = Scope::system;
  Scope release = Scope::system;
};

struct Dispatch {
  Extent items = 1;
  Extent group = 1;
  std::uint32_t scratch_bytes = 0;  ///< For each work-item.
  std::uint32_t lds_bytes = 0;      ///< Fixed and dynamic together.
  std::uint64_t descriptor_address = 0;
  std::uint64_t argument_address = 0;
  std::uint64_t completion_signal = 0;
  Ordering ordering = {};
};

/// Holds the queue until all of its signals are 0, or with `any` until one is.
struct Barrier {
  std::array<std::uint64_t, 5> signals{};
  bool any = false;
  std::uint64_t completion_signal = 0;
  Ordering ordering = {};
};

/// AMD's vendor packet that runs PM4. It completes without waiting for waves that the PM4 started.
struct Pm4Buffer {
  std::uint64_t address = 0;
  std::uint32_t dwords = 0;
  std::uint64_t completion_signal = 0;
  Ordering ordering = {};
};

/// These throw if a field does not fit.
BAREWAVE_API Packet encode(const Dispatch& dispatch);
BAREWAVE_API Packet encode(const Barrier& barrier);
BAREWAVE_API Packet encode(const Pm4Buffer& buffer);

}  // namespace barewave::aql
