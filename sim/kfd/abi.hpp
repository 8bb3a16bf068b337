// KFD's interface as of Linux 6.12. The system's header gives version 1.11; the rest is here, under
// names that do not clash with a newer header's.
#pragma once

#include <linux/kfd_ioctl.h>

#include <cstdint>

namespace sim::kfd::abi {

/// The minor versions that added something.
inline constexpr std::uint32_t since_dmabuf_export = 12;
inline constexpr std::uint32_t since_debugger = 13;
inline constexpr std::uint32_t since_wave_state_header = 13;
inline constexpr std::uint32_t since_event_ages = 14;
inline constexpr std::uint32_t since_sdma_engine_choice = 17;
inline constexpr std::uint32_t since_published_save_area = 17;
inline constexpr std::uint32_t since_reset_unmaps = 23;
inline constexpr std::uint32_t since_scheduler_errors = 23;

enum class QueueType : std::uint32_t { pm4, sdma, aql, sdma_xgmi, sdma_by_engine };

struct CreateQueue {
  std::uint64_t ring;
  std::uint64_t write_pointer;
  std::uint64_t read_pointer;
  std::uint64_t doorbell_offset;
  std::uint32_t ring_bytes;
  std::uint32_t gpu_id;
  QueueType type;
  std::uint32_t percentage;
  std::uint32_t priority;
  std::uint32_t queue_id;
  std::uint64_t eop_buffer;
  std::uint64_t eop_bytes;
  std::uint64_t save_area;
  std::uint32_t save_area_bytes;
  std::uint32_t control_stack_bytes;
  std::uint32_t sdma_engine;
  std::uint32_t pad;
};
static_assert(sizeof(CreateQueue) == 96);

/// Where the header of a context-save area names the error payload and its event.
inline constexpr std::uint64_t error_payload_field = 24;
inline constexpr std::uint64_t error_event_field = 32;

inline constexpr std::uint32_t allocate_ext_coherent = 1U << 24;

/// An mmap offset on /dev/kfd has its kind in 63:62 and a GPU's id in 61:46.
enum class MapKind : std::uint64_t { mmio, reserved, events, doorbells };

constexpr std::uint64_t map_offset(MapKind kind, std::uint32_t gpu_id) {
  return static_cast<std::uint64_t>(kind) << 62 | std::uint64_t{gpu_id} << 46;
}
constexpr MapKind map_kind(std::uint64_t offset) { return static_cast<MapKind>(offset >> 62); }
constexpr std::uint32_t map_gpu_id(std::uint64_t offset) { return offset >> 46 & 0xFFFF; }

struct ExportDmabuf {
  std::uint64_t handle;
  std::uint32_t flags;
  std::uint32_t descriptor;
};

struct RuntimeEnable {
  static constexpr std::uint32_t enable = 1;
  static constexpr std::uint32_t set_up_ttmps = 2;

  std::uint64_t r_debug;
  std::uint32_t mode;
  std::uint32_t capabilities;
};

enum class RuntimeState : std::uint32_t { disabled, enabled, enabled_busy };

struct RuntimeInfo {
  std::uint64_t r_debug = 0;
  RuntimeState state = RuntimeState::disabled;
  std::uint32_t ttmp_setup = 0;
};

/// Exceptions travel as sets of these bits.
constexpr std::uint64_t exception_bit(std::uint32_t code) {
  return code >= 1 && code <= 64 ? std::uint64_t{1} << (code - 1) : 0;
}
constexpr std::uint64_t exception_bits(std::uint32_t first, std::uint32_t last) {
  return exception_bit(last + 1) - exception_bit(first);
}

inline constexpr std::uint64_t queue_new = exception_bit(31);
inline constexpr std::uint64_t queue_deleted = exception_bit(32);
inline constexpr std::uint64_t memory_violation = exception_bit(33);
inline constexpr std::uint64_t runtime_changed = exception_bit(48);
inline constexpr std::uint64_t packet_exceptions = exception_bits(16, 23);
inline constexpr std::uint64_t queue_exceptions =
    exception_bits(1, 6) | packet_exceptions | exception_bits(30, 31);
inline constexpr std::uint64_t device_exceptions = exception_bits(32, 36);
inline constexpr std::uint64_t process_exceptions = exception_bits(48, 49);

struct DebugTrap {
  enum class Operation : std::uint32_t {
    enable,
    disable,
    send_runtime_event,
    set_exceptions_enabled,
    set_wave_launch_override,
    set_wave_launch_mode,
    suspend_queues,
    resume_queues,
    set_address_watch,
    clear_address_watch,
    set_flags,
    query_debug_event,
    query_exception_info,
    get_queue_snapshot,
    get_device_snapshot,
  };
  struct Enable {
    std::uint64_t exceptions;
    std::uint64_t runtime_info;
    std::uint32_t runtime_info_bytes;
    std::uint32_t descriptor;
  };
  struct Event {
    std::uint64_t exceptions;
    std::uint32_t gpu_id;
    std::uint32_t queue_id;
  };
  struct Suspend {
    std::uint64_t exceptions_to_clear;
    std::uint64_t queue_ids;
    std::uint32_t count;
    std::uint32_t grace_period;
  };
  struct Resume {
    std::uint64_t queue_ids;
    std::uint32_t count;
  };
  struct ExceptionInfo {
    std::uint64_t info;
    std::uint32_t info_bytes;
    std::uint32_t source_id;
    std::uint32_t code;
    std::uint32_t clear;
  };
  struct Snapshot {
    std::uint64_t exceptions_to_clear;
    std::uint64_t entries;
    std::uint32_t count;
    std::uint32_t entry_bytes;
  };

  std::uint32_t pid;
  Operation operation;
  union {
    Enable enable;
    Event event;
    Suspend suspend;
    Resume resume;
    ExceptionInfo exception_info;
    Snapshot snapshot;
    std::uint64_t exceptions;
    std::uint32_t setting;  ///< The wave launch mode, or the flags.
  };
};
static_assert(sizeof(DebugTrap) == 32);

/// Suspending and resuming mark the queue ids that they could not handle.
inline constexpr std::uint32_t queue_id_invalid = 1U << 31;

struct QueueEntry {
  std::uint64_t exceptions;
  std::uint64_t ring;
  std::uint64_t write_pointer;
  std::uint64_t read_pointer;
  std::uint64_t save_area;
  std::uint32_t queue_id;
  std::uint32_t gpu_id;
  std::uint32_t ring_bytes;
  QueueType type;
  std::uint32_t save_area_bytes;
  std::uint32_t reserved;
};
static_assert(sizeof(QueueEntry) == 64);

struct DeviceEntry {
  std::uint64_t exceptions;
  std::uint64_t lds_base, lds_limit;
  std::uint64_t scratch_base, scratch_limit;
  std::uint64_t gpuvm_base, gpuvm_limit;
  std::uint32_t gpu_id;
  std::uint32_t location_id;
  std::uint32_t vendor_id, device_id, revision_id;
  std::uint32_t subsystem_vendor_id, subsystem_device_id;
  std::uint32_t firmware;
  std::uint32_t target_version;
  std::uint32_t simds;
  std::uint32_t waves_per_simd;
  std::uint32_t arrays;
  std::uint32_t arrays_per_engine;
  std::uint32_t xccs;
  std::uint32_t capability;
  std::uint32_t debug_properties;
};
static_assert(sizeof(DeviceEntry) == 120);

inline constexpr std::uint32_t export_dmabuf_request = AMDKFD_IOWR(0x24, ExportDmabuf);
inline constexpr std::uint32_t runtime_enable_request = AMDKFD_IOWR(0x25, RuntimeEnable);
inline constexpr std::uint32_t debug_trap_request = AMDKFD_IOWR(0x26, DebugTrap);

}  // namespace sim::kfd::abi
