#include "fail.hpp"
#include "packets/pm4.hpp"

namespace barewave::pm4 {
namespace {

constexpr std::uint32_t first_uconfig_register = 0xC000;
constexpr std::uint32_t last_uconfig_register = 0xFFFF;

void require_alignment(std::string_view packet, std::uint64_t address, std::uint64_t bytes) {
  if (address % bytes != 0) {
    fail("{}: address {:#x} is not aligned to {} bytes", packet, address, bytes);
  }
}

/// The largest count is taken by the one-dword NOP, so no packet is given it.
void require_body(std::string_view packet, std::size_t dwords, std::size_t fixed_dwords) {
  const std::size_t most = max_body_dwords - 1 - fixed_dwords;
  if (dwords == 0 || dwords > most) fail("{} takes 1 to {} dwords, not {}", packet, most, dwords);
}

}  // namespace

Stream& Stream::set_sh_reg(Register first, std::span<const std::uint32_t> values) {
  require_body("SET_SH_REG", values.size(), 1);
  const Dwords<2> head{header(Opcode::set_sh_reg, 1 + values.size()),
                       static_cast<std::uint32_t>(first)};
  return append(head).append(values);
}

Stream& Stream::set_uconfig_reg(std::uint32_t address, std::uint32_t value) {
  if (address < first_uconfig_register || address > last_uconfig_register) {
    fail("SET_UCONFIG_REG: register {:#x} is outside {:#x} to {:#x}", address,
         first_uconfig_register, last_uconfig_register);
  }
  return append(pm4::packet(Opcode::set_uconfig_reg, address - first_uconfig_register, value));
}

Stream& Stream::dispatch_direct(Extent items, std::uint32_t wave_size) {
  if (wave_size != 32 && wave_size != 64) {
    fail("DISPATCH_DIRECT: a wave has 32 or 64 lanes, not {}", wave_size);
  }
  return append(pm4::dispatch_direct(items, wave_size));
}

Stream& Stream::acquire_mem(Caches caches) { return append(pm4::acquire_mem(caches)); }

Stream& Stream::release_mem(const Release& release) {
  require_alignment("RELEASE_MEM", release.address,
                    release.data == Release::Data::low_32_bits ? 4 : 8);
  return append(pm4::release_mem(release));
}

Stream& Stream::wait_reg_mem(std::uint64_t address, Compare compare, std::uint32_t value,
                             std::uint32_t mask) {
  require_alignment("WAIT_REG_MEM", address, 4);
  return append(pm4::wait_reg_mem(address, compare, value, mask));
}

Stream& Stream::cs_partial_flush() { return append(pm4::cs_partial_flush()); }

Stream& Stream::write_data(std::uint64_t address, std::span<const std::uint32_t> data) {
  require_alignment("WRITE_DATA", address, 4);
  require_body("WRITE_DATA", data.size(), 3);
  return append(write_data_head(address, data.size())).append(data);
}

Stream& Stream::copy_clock(std::uint64_t address) {
  require_alignment("COPY_DATA", address, 8);
  return append(pm4::copy_clock(address));
}

Stream& Stream::indirect_buffer(std::uint64_t address, std::uint32_t dwords) {
  require_indirect_buffer(address, dwords);
  return append(pm4::indirect_buffer(address, dwords));
}

Stream& Stream::nop(std::uint32_t dwords) {
  require_body("NOP", dwords, 0);
  dwords_.push_back(header(Opcode::nop, dwords - 1));
  dwords_.resize(dwords_.size() + dwords - 1);
  return *this;
}

Stream& Stream::packet(Opcode opcode, std::span<const std::uint32_t> body) {
  require_body("a packet's body", body.size(), 0);
  dwords_.push_back(header(opcode, body.size()));
  return append(body);
}

Stream& Stream::append(std::span<const std::uint32_t> dwords) {
  dwords_.insert(dwords_.end(), dwords.begin(), dwords.end());
  return *this;
}

void require_indirect_buffer(std::uint64_t address, std::size_t dwords) {
  require_alignment("INDIRECT_BUFFER", address, 4);
  if (dwords == 0 || dwords > max_indirect_dwords) {
    fail("INDIRECT_BUFFER takes 1 to {} dwords, not {}", max_indirect_dwords, dwords);
  }
}

}  // namespace barewave::pm4
