#include <elf.h>
#include <zlib.h>
#include <zstd.h>

#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include <barewave/pm4.hpp>

#include "fault/fixtures.hpp"
#include "packets/aql.hpp"
#include "packets/sdma.hpp"
#include "targets.hpp"

namespace fuzz {
namespace {

using namespace barewave;
using Dwords = std::vector<std::uint32_t>;

std::string read(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

/// The bytes of the values, end to end.
template <class... Values>
std::string raw(const Values&... values) {
  return (std::string(reinterpret_cast<const char*>(&values), sizeof values) + ...);
}

std::string raw_dwords(std::span<const std::uint32_t> dwords) {
  return {reinterpret_cast<const char*>(dwords.data()), dwords.size_bytes()};
}

std::string with_zstd(const std::string& plain) {
  std::string packed(ZSTD_compressBound(plain.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), plain.data(), plain.size(), 1));
  return packed;
}

std::string with_zlib(const std::string& plain) {
  uLongf size = compressBound(plain.size());
  std::string packed(size, '\0');
  compress(reinterpret_cast<Bytef*>(packed.data()), &size,
           reinterpret_cast<const Bytef*>(plain.data()), plain.size());
  return packed.substr(0, size);
}

/// Its entries hold no more of a code object than the bundle's reader looks at.
std::string plain_bundle(std::initializer_list<std::string> ids) {
  constexpr std::uint64_t contents_at = 256;
  const std::string code = ELFMAG "code";
  std::string file = "__CLANG_OFFLOAD_BUNDLE__" + raw(ids.size());
  for (const std::string& id : ids) file += raw(contents_at, code.size(), id.size()) + id;
  file.resize(contents_at);
  return file + code;
}

std::string hip_program(const std::string& bundles) {
  const std::string names("\0.shstrtab\0.hip_fatbin\0", 23);
  constexpr std::size_t names_at = sizeof(Elf64_Ehdr) + 3 * sizeof(Elf64_Shdr);
  const Elf64_Ehdr header{
      .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
      .e_type = ET_DYN,
      .e_machine = EM_X86_64,
      .e_version = EV_CURRENT,
      .e_shoff = sizeof(Elf64_Ehdr),
      .e_ehsize = sizeof(Elf64_Ehdr),
      .e_shentsize = sizeof(Elf64_Shdr),
      .e_shnum = 3,
      .e_shstrndx = 1};
  const Elf64_Shdr strings{
      .sh_name = 1, .sh_type = SHT_STRTAB, .sh_offset = names_at, .sh_size = names.size()};
  const Elf64_Shdr fat_binary{.sh_name = 11,
                              .sh_type = SHT_PROGBITS,
                              .sh_offset = names_at + names.size(),
                              .sh_size = bundles.size()};
  return raw(header, Elf64_Shdr{}, strings, fat_binary) + names + bundles;
}

}  // namespace

Seeds code_object_seeds() {
  return {read(CODE_OBJECTS "/mixed.co"), read(CODE_OBJECTS "/logging.co"),
          read(CODE_OBJECTS "/mixed.co.0.o"), read(CODE_OBJECTS "/mixed.co.3.o")};
}

Seeds bundle_seeds() {
  const auto plain = plain_bundle({"host-x86_64-unknown-linux-gnu-", "hip--gfx11-generic",
                                   "hip--gfx90a:xnack-", "hipv4-amdgcn-amd-amdhsa--gfx1100"});
  const auto start = [](std::uint16_t version, std::uint16_t method) {
    return "CCOB" + raw(version, method);
  };
  const auto size = static_cast<std::uint32_t>(plain.size());
  const std::uint64_t hash = 0;
  const auto first = start(1, 0) + raw(size, hash) + with_zlib(plain);
  const auto second = start(2, 1) + raw(0U, size, hash) + with_zstd(plain);
  const auto third = start(3, 1) + raw(std::uint64_t{0}, plain.size(), hash) + with_zstd(plain);
  return {plain, first, second, third, hip_program(second + std::string(5, '\0') + plain)};
}

Seeds packet_seeds() {
  constexpr std::array<std::uint32_t, 6> sdma_poll{0xB0000008, 0x1000, 0, 1, ~0U, 0x0FFF0004};
  constexpr std::array<std::uint32_t, 5> sdma_fill{0x8000000B, 0x2000, 0, 7, 60};
  pm4::Stream stream;
  stream.acquire_mem(pm4::Caches::all)
      .set_sh_reg(pm4::Register::num_thread_x, {64, 1, 1, 0, 0, 0x1234, 0x7f})
      .set_sh_reg(pm4::Register::pgm_rsrc1, {0xe0af0000, 0x10084})
      .set_uconfig_reg(0xc200, 0xe0000000)
      .dispatch_direct({1024, 2}, 32)
      .release_mem({.address = 0x1000, .value = 1, .interrupt = true})
      .wait_reg_mem(0x1000, pm4::Compare::equal, 1)
      .cs_partial_flush()
      .write_data(0x2000, Dwords{1, 2})
      .copy_clock(0x3000)
      .indirect_buffer(0x4000, 16)
      .nop(3);
  return {raw_dwords(stream.dwords()), raw_dwords(stream.dwords()) + '\0',
          raw(aql::packet(aql::Dispatch{.items = 256, .group = 64, .descriptor_address = 0x1000}),
              aql::packet(aql::Barrier{.signals = {0x40}}),
              aql::packet(aql::Pm4Buffer{.address = 0x1000, .dwords = 8})),
          raw(sdma_poll, sdma::copy(0x2000, 0x3000, 64), sdma_fill, sdma::trap(1),
              sdma::cache_control(sdma::CacheAction::write_back), sdma::fence(0x1000, 2, true))};
}

Seeds save_area_seeds() {
  using namespace fixtures;
  constexpr std::uint32_t one_lds_block = 1 << 10;
  const auto two_waves = SaveArea()
                             .stack({state_word | wave32 | one_lds_block, 0})
                             .add({.word = first_of_group, .lds_dwords = 128})
                             .add({.pc = handler_address + 0x40});
  const auto wave64 = SaveArea().stack({state_word, 0}).add({.pc = fill_address});

  Seeds seeds;
  for (const SaveArea& area : {two_waves, wave64}) {
    // Without the gap between the header and the stack, where a mutation would change nothing.
    Dwords dwords = area.dwords();
    const std::uint32_t gap_bytes = dwords[0] - 16;
    dwords.erase(dwords.begin() + 4, dwords.begin() + 4 + gap_bytes / 4);
    dwords[0] -= gap_bytes;
    dwords[2] -= gap_bytes;
    seeds.push_back(raw_dwords(dwords));
    seeds.push_back(raw_dwords(dwords) + '\0');  // An odd size stands for gfx12.
  }
  return seeds;
}

Seeds dump_seeds() {
  Seeds seeds{packet_seeds().front()};
  const std::filesystem::directory_iterator files(DUMPS);
  for (const auto& path : std::set<std::filesystem::path>(files, {})) seeds.push_back(read(path));
  return seeds;
}

Seeds firmware_seeds() {
  Dwords f32{0x80, 0x2c, 1, 11, 0x28, 0x40, 0x40, 0, 0x23, 8, 4};
  Dwords rs64{0x80, 0x3c, 2, 11, 0xa1e, 0x40, 0x40, 0, 0x1d, 0x20, 0x40, 0x20, 0x60, 0x3000, 7};
  f32.resize(0x20);
  rs64.resize(0x20);
  return {raw_dwords(f32), raw_dwords(rs64), with_zstd(raw_dwords(rs64))};
}

}  // namespace fuzz
