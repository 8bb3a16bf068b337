// Reading from a file whose sizes and offsets cannot be trusted.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "fail.hpp"

namespace barewave::loader {

using Bytes = std::span<const std::byte>;

/// Whether `size` bytes from `offset` lie within `total`. No operand can make it overflow.
constexpr bool fits(std::uint64_t offset, std::uint64_t size, std::uint64_t total) {
  return offset <= total && size <= total - offset;
}

inline std::string_view as_text(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// `what` names the part in the error.
template <class Byte>
std::span<Byte> slice(std::span<Byte> file, std::uint64_t offset, std::uint64_t size,
                      std::string_view what) {
  if (!fits(offset, size, file.size())) {
    fail("the file is truncated or damaged: {} needs {} bytes at offset {}, but there are only {}",
         what, size, offset, file.size());
  }
  return file.subspan(offset, size);
}

/// Reads little-endian fields one after another.
class Reader {
 public:
  Reader(Bytes bytes, std::string_view what) : bytes_(bytes), what_(what) {}

  Bytes take(std::uint64_t size) {
    const Bytes taken = slice(bytes_, position_, size, what_);
    position_ += size;
    return taken;
  }

  template <class T>
  T read() {
    T value;
    std::memcpy(&value, take(sizeof(T)).data(), sizeof(T));
    return value;
  }

  std::uint64_t position() const { return position_; }
  Bytes rest() const { return bytes_.subspan(position_); }

 private:
  Bytes bytes_;
  std::string_view what_;
  std::uint64_t position_ = 0;
};

}  // namespace barewave::loader
