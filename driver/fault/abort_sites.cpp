#include "fault/abort_sites.hpp"

#include <elf.h>

#include <cstring>

namespace barewave::fault {
namespace {

using Bytes = std::span<const std::byte>;

constexpr std::uint32_t s_trap_2 = 0xbf90'0002;

/// Zeros where the file ends too soon.
template <class T>
T read(Bytes file, std::uint64_t offset) {
  T value{};
  if (offset < file.size() && sizeof value <= file.size() - offset) {
    std::memcpy(&value, &file[offset], sizeof value);
  }
  return value;
}

std::optional<std::uint64_t> file_offset(Bytes file, std::uint64_t address) {
  const auto header = read<Elf64_Ehdr>(file, 0);
  for (std::size_t i = 0; i < header.e_shnum; ++i) {
    const auto section = read<Elf64_Shdr>(file, header.e_shoff + i * sizeof(Elf64_Shdr));
    if ((section.sh_flags & SHF_EXECINSTR) != 0 && address - section.sh_addr < section.sh_size) {
      return section.sh_offset + (address - section.sh_addr);
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<CodeLocation> find_aborts(const LoadedCode& code, const Function& function) {
  const auto start = file_offset(*code.elf, function.elf_address);
  std::vector<CodeLocation> aborts;
  for (std::uint64_t offset = 0; start && offset < function.bytes; offset += sizeof s_trap_2) {
    if (read<std::uint32_t>(*code.elf, *start + offset) != s_trap_2) continue;
    aborts.push_back({function.name, offset, function.elf_address + offset, code.elf});
  }
  return aborts;
}

}  // namespace barewave::fault
