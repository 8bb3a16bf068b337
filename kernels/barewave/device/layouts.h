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
/// The most that is kept of a string printed with %s.
#define BW_LOG_STRING_BYTES 1024
/// What may stand between % and the conversion.
#define BW_FORMAT_MODIFIERS "-+ #0123456789.*hljztL"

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

/// The room for one child's arguments, hidden ones included.
#define BW_CHILD_KERNARG_BYTES 512

struct bw_child_counters {
  uint64_t claimed;    ///< Packets that some work-item has taken.
  uint64_t published;  ///< Packets whose doorbell has been rung, which happens in order.
};

/// An AQL queue that only kernels write to. It lies in uncached system memory, and all but the
/// last two fields are GPU addresses.
struct bw_child_queue {
  uint64_t ring;
  uint64_t write_index;
  uint64_t read_index;
  uint64_t doorbell;
  uint64_t kernargs;  ///< BW_CHILD_KERNARG_BYTES for each packet, uncached.
  uint64_t counters;  ///< A bw_child_counters in VRAM, which starts at zero.
  /// The amd_signal_t that every packet names. It starts at zero and each completion subtracts 1,
  /// so all children are done if its negation, read first, equals the write index.
  uint64_t signal;
  uint32_t packets;        ///< A power of two.
  uint32_t private_bytes;  ///< The scratch that the queue has for each work-item.
};

// NOLINTEND(readability-identifier-naming)
