// The libc functions that take a path.

#include <fcntl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdio>
#include <cstring>

#include "entry.hpp"
#include "tree.hpp"

namespace sim::shim {

std::optional<std::string> simulated_path(int directory, const char* path) {
  if (path != nullptr && is_simulated(path)) return path;
  if (path != nullptr && *path == '/') return std::nullopt;
  const auto file = kfd::find_file(directory);
  if (!file || file->path.empty()) return std::nullopt;
  return path != nullptr && *path != '\0' ? file->path + '/' + path : file->path;
}

namespace {

mode_t creation_mode(int flags, va_list arguments) {
  const bool creates = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
  return creates ? va_arg(arguments, mode_t) : 0;
}

int simulated_status(const std::string& path, struct stat* status, int flags) {
  return system_call(-1, [&] {
    *status = status_of(find(path, (flags & AT_SYMLINK_NOFOLLOW) == 0));
    return 0;
  });
}

int simulated_access(const std::string& path, int mode) {
  return system_call(-1, [&] {
    const auto node = find(path).node;
    kfd::require(mode == F_OK || node->permitted, EACCES);
    kfd::require((mode & W_OK) == 0 || node->open, EACCES);
    return 0;
  });
}

}  // namespace

extern "C" {

int sim_openat(int directory, const char* path, int flags, ...) {
  if (const auto ours = simulated_path(directory, path)) {
    return system_call(-1, [&] { return open_path(*ours, flags); });
  }
  va_list arguments;
  va_start(arguments, flags);
  const mode_t mode = creation_mode(flags, arguments);
  va_end(arguments);
  return SIM_NEXT(openat, sim_openat)(directory, path, flags, mode);
}

int sim_open(const char* path, int flags, ...) {
  va_list arguments;
  va_start(arguments, flags);
  const mode_t mode = creation_mode(flags, arguments);
  va_end(arguments);
  return sim_openat(AT_FDCWD, path, flags, mode);
}

FILE* sim_fopen(const char* path, const char* mode) {
  const auto ours = simulated_path(AT_FDCWD, path);
  if (!ours) return SIM_NEXT(fopen, sim_fopen)(path, mode);
  const int access = mode[0] == 'r' && std::strchr(mode, '+') == nullptr ? O_RDONLY : O_RDWR;
  const int on_exec = std::strchr(mode, 'e') != nullptr ? O_CLOEXEC : 0;
  return system_call(nullptr, [&] { return fdopen(open_path(*ours, access | on_exec), mode); });
}

int sim_fstatat(int directory, const char* path, struct stat* status, int flags) {
  if (const auto ours = simulated_path(directory, path)) {
    return simulated_status(*ours, status, flags);
  }
  return SIM_NEXT(fstatat, sim_fstatat)(directory, path, status, flags);
}

int sim_stat(const char* path, struct stat* status) {
  return sim_fstatat(AT_FDCWD, path, status, 0);
}

int sim_lstat(const char* path, struct stat* status) {
  return sim_fstatat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}

int sim_fstat(int descriptor, struct stat* status) {
  if (const auto ours = simulated_path(descriptor, "")) return simulated_status(*ours, status, 0);
  return SIM_NEXT(fstat, sim_fstat)(descriptor, status);
}

// Programs built against glibc before 2.33 call these three.
int sim_xstat(int /*version*/, const char* path, struct stat* status) {
  return sim_stat(path, status);
}

int sim_lxstat(int /*version*/, const char* path, struct stat* status) {
  return sim_lstat(path, status);
}

int sim_fxstat(int /*version*/, int descriptor, struct stat* status) {
  return sim_fstat(descriptor, status);
}

int sim_statx(int directory, const char* path, int flags, unsigned mask, struct statx* extended) {
  const auto ours = simulated_path(directory, path);
  if (!ours) return SIM_NEXT(statx, sim_statx)(directory, path, flags, mask, extended);
  struct stat status{};
  if (simulated_status(*ours, &status, flags) != 0) return -1;
  *extended = {.stx_mask = STATX_BASIC_STATS,
               .stx_blksize = static_cast<std::uint32_t>(status.st_blksize),
               .stx_nlink = 1,
               .stx_gid = status.st_gid,
               .stx_mode = static_cast<std::uint16_t>(status.st_mode),
               .stx_ino = status.st_ino,
               .stx_size = static_cast<std::uint64_t>(status.st_size),
               .stx_rdev_major = major(status.st_rdev),
               .stx_rdev_minor = minor(status.st_rdev)};
  return 0;
}

int sim_faccessat(int directory, const char* path, int mode, int flags) {
  if (const auto ours = simulated_path(directory, path)) return simulated_access(*ours, mode);
  return SIM_NEXT(faccessat, sim_faccessat)(directory, path, mode, flags);
}

int sim_access(const char* path, int mode) { return sim_faccessat(AT_FDCWD, path, mode, 0); }

ssize_t sim_readlinkat(int directory, const char* path, char* buffer, std::size_t size) {
  const auto ours = simulated_path(directory, path);
  if (!ours) return SIM_NEXT(readlinkat, sim_readlinkat)(directory, path, buffer, size);
  return system_call(-1, [&] {
    const auto node = find(*ours, false).node;
    kfd::require(node->type == S_IFLNK, EINVAL);
    return static_cast<ssize_t>(node->target.copy(buffer, size));
  });
}

ssize_t sim_readlink(const char* path, char* buffer, std::size_t size) {
  return sim_readlinkat(AT_FDCWD, path, buffer, size);
}

char* sim_realpath(const char* path, char* resolved) {
  const auto ours = simulated_path(AT_FDCWD, path);
  if (!ours) return SIM_NEXT(realpath, sim_realpath)(path, resolved);
  return system_call(nullptr, [&] {
    const std::string real = find(*ours).path;
    return resolved != nullptr ? std::strcpy(resolved, real.c_str()) : strdup(real.c_str());
  });
}

}  // extern "C"

SIM_EXPORT(open, sim_open);
SIM_EXPORT(open64, sim_open);
SIM_EXPORT(__open_2, sim_open);
SIM_EXPORT(__open64_2, sim_open);
SIM_EXPORT(openat, sim_openat);
SIM_EXPORT(openat64, sim_openat);
SIM_EXPORT(__openat_2, sim_openat);
SIM_EXPORT(__openat64_2, sim_openat);
SIM_EXPORT(fopen, sim_fopen);
SIM_EXPORT(fopen64, sim_fopen);
SIM_EXPORT(stat, sim_stat);
SIM_EXPORT(stat64, sim_stat);
SIM_EXPORT(lstat, sim_lstat);
SIM_EXPORT(lstat64, sim_lstat);
SIM_EXPORT(fstat, sim_fstat);
SIM_EXPORT(fstat64, sim_fstat);
SIM_EXPORT(fstatat, sim_fstatat);
SIM_EXPORT(fstatat64, sim_fstatat);
SIM_EXPORT(__xstat, sim_xstat);
SIM_EXPORT(__xstat64, sim_xstat);
SIM_EXPORT(__lxstat, sim_lxstat);
SIM_EXPORT(__lxstat64, sim_lxstat);
SIM_EXPORT(__fxstat, sim_fxstat);
SIM_EXPORT(__fxstat64, sim_fxstat);
SIM_EXPORT(statx, sim_statx);
SIM_EXPORT(access, sim_access);
SIM_EXPORT(faccessat, sim_faccessat);
SIM_EXPORT(readlink, sim_readlink);
SIM_EXPORT(readlinkat, sim_readlinkat);
SIM_EXPORT(realpath, sim_realpath);
SIM_EXPORT(__realpath_chk, sim_realpath);

}  // namespace sim::shim
