// Memory that both the device header and the driver read. Plain C, for either side to include.
#pragma once

#include <stdint.h>

// NOLINTBEGIN(readability-identifier-naming): C names.

// A queue's log is a bw_log in uncached system memory, followed by a ring of records. Kernels
// claim space with atomics on counters in VRAM, since atomics in system memory need PCIe's help.

/// Where the log's address is among the hidden arguments: the slot of ROCm's hostcall buffer.
#define BW_LOG_ARGUMENT_OFFSET 80
#define BW_LOG_MAGIC 0x31474f4c45524142UL

#define BW_LOG_ASSERTIONS 8
#define BW_ASSERTION_TEXT_BYTES 256
/// The most that is kept of a string printed with %s, its terminator included.
#define BW_LOG_STRING_BYTES 1024

struct bw_log_counters {
  uint64_t claimed;     ///< The position after the last record. Positions never wrap.
  uint64_t dropped;     ///< Messages that found no room.
  uint64_t assertions;  ///< Assertion slots claimed, counted on from `bw_log::first_assertion`.
};

struct bw_assertion {
  uint32_t complete;  ///< Written last.
  uint32_t line;
  uint32_t workgroup[3];
  uint32_t item[3];
  uint64_t pc;
  char message[BW_ASSERTION_TEXT_BYTES];
  char file[BW_ASSERTION_TEXT_BYTES];
};

struct bw_log {
  uint64_t magic;
  uint64_t counters;    ///< The address of the bw_log_counters, which start at zero.
  uint64_t ring_bytes;  ///< A power of two.
  /// The host raises these two. A counter that is behind jumps forward, so the host can abandon
  /// what dead waves had claimed without writing to VRAM.
  uint64_t consumed;
  uint64_t first_assertion;
  uint64_t dropped;  ///< A recent value of the counter.
  struct bw_assertion assertions[BW_LOG_ASSERTIONS];
};

/// A record is 8-byte aligned, and opens with a word that is written last: its size in the low
/// half, and this tag of its position in the high half. Then come the number of arguments and
/// each argument, as 64-bit words; the format; and the string of each %s, all terminated.
#define BW_LOG_TAG(position) ((uint32_t)(position) ^ 0xB10C0001U)

// NOLINTEND(readability-identifier-naming)
