// An ELF file in memory, read through libelf, with every section checked against the file's size.
#pragma once

#include <gelf.h>

#include <memory>
#include <string_view>
#include <vector>

#include "loader/bytes.hpp"

namespace barewave::loader {

class ElfFile {
 public:
  struct Section {
    GElf_Shdr header;
    std::string_view name;
    Bytes bytes;  ///< Empty for one that takes no room in the file, such as .bss.
  };

  static bool has_magic(Bytes file) { return as_text(file).starts_with(ELFMAG); }

  /// `file` must outlive this object.
  explicit ElfFile(Bytes file);

  const GElf_Ehdr& header() const { return header_; }
  /// Indexed as the file indexes them.
  const std::vector<Section>& sections() const { return sections_; }
  const Section& section(std::size_t index) const;

  std::vector<GElf_Sym> symbols(std::size_t table) const;
  std::string_view symbol_name(std::size_t table, const GElf_Sym& symbol) const;
  std::vector<GElf_Rela> relocations(std::size_t table) const;
  /// The contents of every note of that owner and type.
  std::vector<Bytes> notes(std::string_view owner, std::uint32_t type) const;

 private:
  Elf_Data* data(std::size_t index) const;

  std::unique_ptr<Elf, int (*)(Elf*)> elf_;
  GElf_Ehdr header_{};
  std::vector<Section> sections_;
};

}  // namespace barewave::loader
