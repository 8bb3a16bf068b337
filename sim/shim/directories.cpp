// The libc functions that list a directory.

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "entry.hpp"
#include "tree.hpp"

namespace sim::shim {
namespace {

/// What a DIR* points to when the directory is simulated.
struct Listing {
  /// glibc's DIR starts with a descriptor, which is never negative.
  static constexpr int simulated_mark = -0x51b;

  int mark = simulated_mark;
  int descriptor = -1;
  std::vector<dirent> entries;
  std::size_t position = 0;
};

Listing* as_listing(DIR* directory) {
  int mark = 0;
  if (directory != nullptr) std::memcpy(&mark, directory, sizeof mark);
  return mark == Listing::simulated_mark ? reinterpret_cast<Listing*>(directory) : nullptr;
}

dirent entry(std::string_view name, mode_t type) {
  dirent result{.d_ino = 1, .d_reclen = sizeof(dirent)};
  result.d_type = static_cast<unsigned char>(IFTODT(type));
  name.copy(result.d_name, sizeof result.d_name - 1);
  return result;
}

std::vector<dirent> entries_of(const std::string& path) {
  const auto node = find(path).node;
  kfd::require(node->type == S_IFDIR, ENOTDIR);
  std::vector<dirent> entries{entry(".", S_IFDIR), entry("..", S_IFDIR)};
  // Backwards, because sysfs promises no order and a reader must not count on one.
  std::for_each(node->children.rbegin(), node->children.rend(), [&](const auto& child) {
    entries.push_back(entry(child.first, child.second->type));
  });
  return entries;
}

DIR* new_listing(std::vector<dirent> entries, int descriptor) {
  return reinterpret_cast<DIR*>(
      new Listing{.descriptor = descriptor, .entries = std::move(entries)});
}

}  // namespace

extern "C" {

DIR* sim_opendir(const char* path) {
  const auto ours = simulated_path(AT_FDCWD, path);
  if (!ours) return SIM_NEXT(opendir, sim_opendir)(path);
  return system_call(nullptr, [&] {
    auto entries = entries_of(*ours);
    return new_listing(std::move(entries), open_path(*ours, O_RDONLY | O_CLOEXEC));
  });
}

DIR* sim_fdopendir(int descriptor) {
  const auto ours = simulated_path(descriptor, "");
  if (!ours) return SIM_NEXT(fdopendir, sim_fdopendir)(descriptor);
  return system_call(nullptr, [&] { return new_listing(entries_of(*ours), descriptor); });
}

dirent* sim_readdir(DIR* directory) {
  Listing* listing = as_listing(directory);
  if (listing == nullptr) return SIM_NEXT(readdir, sim_readdir)(directory);
  if (listing->position == listing->entries.size()) return nullptr;
  return &listing->entries[listing->position++];
}

void sim_rewinddir(DIR* directory) {
  if (Listing* listing = as_listing(directory)) {
    listing->position = 0;
  } else {
    SIM_NEXT(rewinddir, sim_rewinddir)(directory);
  }
}

int sim_dirfd(DIR* directory) {
  const Listing* listing = as_listing(directory);
  return listing != nullptr ? listing->descriptor : SIM_NEXT(dirfd, sim_dirfd)(directory);
}

int sim_closedir(DIR* directory) {
  const std::unique_ptr<Listing> listing(as_listing(directory));
  return listing ? close(listing->descriptor) : SIM_NEXT(closedir, sim_closedir)(directory);
}

}  // extern "C"

SIM_EXPORT(opendir, sim_opendir);
SIM_EXPORT(fdopendir, sim_fdopendir);
SIM_EXPORT(readdir, sim_readdir);
SIM_EXPORT(readdir64, sim_readdir);
SIM_EXPORT(rewinddir, sim_rewinddir);
SIM_EXPORT(dirfd, sim_dirfd);
SIM_EXPORT(closedir, sim_closedir);

}  // namespace sim::shim
