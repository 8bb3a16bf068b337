// Open files that the simulator serves, and the descriptors that name them.
//
// Each has a real descriptor, an empty memory file, so that its number is reserved and it survives
// fork and dup. Everything here is thread-safe, and a descriptor that is not ours costs no lock.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "error.hpp"

namespace sim::kfd {

/// The arguments of mmap.
struct MapRequest {
  void* address;
  std::size_t bytes;
  int protection;
  int flags;
  std::uint64_t offset;
};

class File : public std::enable_shared_from_this<File> {
 public:
  virtual ~File() = default;

  virtual int ioctl(std::uint32_t /*request*/, std::uint64_t /*argument*/) { fail(ENOTTY); }
  virtual void* map(const MapRequest& /*request*/) { fail(ENODEV); }
  virtual std::size_t read_at(std::span<std::byte> /*into*/, std::uint64_t /*offset*/) {
    fail(EINVAL);
  }
  /// Called with the file's contents whenever one of its descriptors is closed.
  virtual void flush(std::string_view /*written*/) {}

  /// Where it was opened; empty for a file with no name.
  std::string path;
};

/// A descriptor that reads as `text`. It needs no further help from the simulator.
int open_text(std::string_view text, int flags);

/// A new descriptor for `file`.
int install(std::shared_ptr<File> file, int flags);

/// Null for a descriptor that the simulator does not serve.
std::shared_ptr<File> find_file(int descriptor);

template <class Kind>
std::shared_ptr<Kind> find_file_as(std::uint32_t descriptor) {
  return std::dynamic_pointer_cast<Kind>(find_file(static_cast<int>(descriptor)));
}

void note_duplicate(int original, int copy);

/// Call this before the real close.
void note_close(int descriptor);

}  // namespace sim::kfd
