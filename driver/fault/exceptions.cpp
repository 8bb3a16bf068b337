// The exception codes, and the three forms in which the hardware and the kernel pass them on.
#include <algorithm>
#include <array>

#include <barewave/fault.hpp>

#include "arch/bits.hpp"

namespace barewave {
namespace {

struct Code {
  Exception exception;
  std::string_view name;
  std::string_view description;
};

using enum Exception;

constexpr std::array codes{
    Code{wave_abort, "wave_abort", "a wave aborted"},
    Code{wave_trap, "wave_trap", "a wave trapped"},
    Code{wave_math_error, "wave_math_error", "a wave raised a maths exception"},
    Code{wave_illegal_instruction, "wave_illegal_instruction", "a wave met an illegal instruction"},
    Code{wave_memory_violation, "wave_memory_violation", "a wave touched memory that it may not"},
    Code{wave_aperture_violation, "wave_aperture_violation",
         "a wave used an address outside every aperture"},
    Code{packet_dimensions_invalid, "packet_dimensions_invalid",
         "a dispatch packet has invalid dimensions"},
    Code{packet_lds_size_invalid, "packet_lds_size_invalid",
         "a dispatch packet asks for too much LDS"},
    Code{packet_code_invalid, "packet_code_invalid", "a dispatch packet names no valid kernel"},
    Code{packet_reserved, "packet_reserved", "a packet raised the reserved error"},
    Code{packet_unsupported, "packet_unsupported", "a packet is of an unsupported type"},
    Code{packet_workgroup_size_invalid, "packet_workgroup_size_invalid",
         "a dispatch packet has an invalid workgroup size"},
    Code{packet_registers_invalid, "packet_registers_invalid",
         "a dispatch needs more registers than there are"},
    Code{packet_vendor_unsupported, "packet_vendor_unsupported",
         "a vendor packet is of an unsupported format"},
    Code{queue_preemption_error, "queue_preemption_error", "the queue could not be preempted"},
    Code{device_memory_violation, "device_memory_violation", "the GPU took a page fault"},
    Code{device_ras_error, "device_ras_error", "the GPU found an uncorrectable hardware error"},
    Code{device_fatal_halt, "device_fatal_halt", "the GPU halted for good"},
};

Code code_of(Exception exception) {
  const auto* code = std::ranges::find(codes, exception, &Code::exception);
  return code == codes.end() ? Code{exception, "unknown", "an unknown exception was raised"}
                             : *code;
}

}  // namespace

std::string_view name(Exception exception) { return code_of(exception).name; }
std::string_view describe(Exception exception) { return code_of(exception).description; }

std::vector<Exception> decode_payload(std::uint64_t mask) {
  std::vector<Exception> exceptions;
  for (int code = 1; mask != 0; ++code, mask >>= 1) {
    if (mask & 1) exceptions.push_back(static_cast<Exception>(code));
  }
  return exceptions;
}

TrapInterrupt decode_interrupt(std::uint32_t word) {
  constexpr arch::Field doorbell_id{9, 0};
  constexpr arch::Field payload{23, 10};
  return {doorbell_id.get(word), decode_payload(payload.get(word))};
}

std::vector<Exception> decode_queue_error(std::uint64_t value) {
  // Bits 8:1 are the packet errors in the order of their codes. The bits around them are requests.
  constexpr arch::Field packet_errors{8, 1};
  constexpr int first_payload_bit = static_cast<int>(packet_dimensions_invalid) - 1;
  return decode_payload(packet_errors.get(arch::low_dword(value)) << first_payload_bit);
}

}  // namespace barewave
