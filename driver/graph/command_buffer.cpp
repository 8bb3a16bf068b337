#include "graph/command_buffer.hpp"

namespace barewave::graph {

void CommandBuffer::append(std::span<const std::uint32_t> packets) {
  while (!packets.empty()) {
    const auto packet = packets.first(pm4::packet_dwords(packets[0]));
    packets = packets.subspan(packet.size());
    // The hardware writes RESTART too, so what it holds is never known.
    if (static_cast<pm4::Opcode>(pm4::header_opcode.get(packet[0])) == pm4::Opcode::set_sh_reg &&
        static_cast<pm4::Register>(packet[1]) != pm4::Register::restart_x) {
      set_registers(packet[1], packet.subspan(2));
    } else {
      dwords_.insert(dwords_.end(), packet.begin(), packet.end());
    }
  }
}

/// Writes one packet, from the first of these registers that changes to the last.
void CommandBuffer::set_registers(std::size_t first, std::span<const std::uint32_t> values) {
  const auto held = std::span(registers_).subspan(first - first_register, values.size());
  std::size_t begin = 0;
  std::size_t end = values.size();
  while (begin < end && held[begin] == values[begin]) ++begin;
  while (begin < end && held[end - 1] == values[end - 1]) --end;
  if (begin == end) return;

  dwords_.push_back(pm4::header(pm4::Opcode::set_sh_reg, 1 + end - begin));
  dwords_.push_back(arch::low_dword(first + begin));
  for (std::size_t index = begin; index < end; ++index) {
    dwords_.push_back(values[index]);
    held[index] = values[index];
  }
}

}  // namespace barewave::graph
