#pragma once

#include <cstring>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#include "loader/code_object.hpp"

namespace fixtures {

using File = std::vector<std::byte>;

inline File to_file(std::string_view text) {
  const auto bytes = std::as_bytes(std::span(text));
  return {bytes.begin(), bytes.end()};
}

inline File read(const std::string& name) {
  std::ifstream file(FIXTURES "/" + name, std::ios::binary);
  return to_file(std::string(std::istreambuf_iterator<char>(file), {}));
}

inline barewave::loader::CodeObject load(std::span<const std::byte> file,
                                         std::string_view target = "gfx1100") {
  return {file, *barewave::arch::find_target(target)};
}

inline File place(const barewave::loader::CodeObject& code, std::uint64_t base) {
  File image(code.image_bytes(), std::byte{0xCC});
  code.place(image, base);
  return image;
}

template <class T>
T get(const File& file, std::size_t offset) {
  T value;
  std::memcpy(&value, &file.at(offset), sizeof value);
  return value;
}

template <class T>
void put(File& file, std::size_t offset, T value) {
  std::memcpy(&file.at(offset), &value, sizeof value);
}

}  // namespace fixtures
