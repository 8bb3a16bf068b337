// The libc functions that take a descriptor or a mapping.

#include <fcntl.h>
#include <sys/mman.h>

#include <cstdarg>
#include <cstdio>

#include "entry.hpp"
#include "kfd/buffer.hpp"
#include "kfd/controls.hpp"
#include "kfd/file.hpp"
#include "kfd/memory.hpp"

namespace sim::shim {
namespace {

/// Closes a descriptor by way of `real_close`, and gives the first error.
template <class Close>
int close_with(int descriptor, Close real_close) {
  const int flushed = system_call(-1, [&] {
    kfd::note_close(descriptor);
    return 0;
  });
  const int closed = real_close();
  return flushed != 0 ? flushed : closed;
}

/// While a thread is in the simulated kernel, the mappings that it makes are not the program's.
class InKernel {
 public:
  InKernel() { ++depth; }
  ~InKernel() { --depth; }

  // Reached with no call, since ASan maps memory at a thread's first, even inside fork.
  [[gnu::tls_model("initial-exec")]] static inline thread_local int depth = 0;
};

int duplicated(int original, int copy) {
  kfd::note_duplicate(original, copy);
  return copy;
}

}  // namespace

extern "C" {

int sim_ioctl(int descriptor, unsigned long request, ...) {
  va_list arguments;
  va_start(arguments, request);
  const auto argument = va_arg(arguments, std::uintptr_t);
  va_end(arguments);

  const auto file = kfd::find_file(descriptor);
  if (!file) return SIM_NEXT(ioctl, sim_ioctl)(descriptor, request, argument);
  return system_call(-1, [&] {
    const InKernel inside;
    kfd::controls().before_ioctl(static_cast<std::uint32_t>(request));
    return file->ioctl(static_cast<std::uint32_t>(request), argument);
  });
}

void* sim_mmap(void* address, std::size_t bytes, int protection, int flags, int descriptor,
               off_t offset) {
  const bool is_anonymous = (flags & MAP_ANONYMOUS) != 0;
  const auto file = is_anonymous ? nullptr : kfd::find_file(descriptor);
  const auto admit = [] {
    kfd::controls().before_mmap();
    return true;
  };
  if ((file || is_anonymous) && InKernel::depth == 0 && !system_call(false, admit)) {
    return MAP_FAILED;
  }
  if (!file) return SIM_NEXT(mmap, sim_mmap)(address, bytes, protection, flags, descriptor, offset);
  return system_call(MAP_FAILED, [&] {
    const InKernel inside;
    return file->map({address, bytes, protection, flags, static_cast<std::uint64_t>(offset)});
  });
}

int sim_munmap(void* address, std::size_t bytes) {
  kfd::before_munmap(reinterpret_cast<std::uintptr_t>(address), bytes);
  return SIM_NEXT(munmap, sim_munmap)(address, bytes);
}

ssize_t sim_pread(int descriptor, void* buffer, std::size_t bytes, off_t offset) {
  const auto file = kfd::find_file(descriptor);
  if (!file) return SIM_NEXT(pread, sim_pread)(descriptor, buffer, bytes, offset);
  return system_call(-1, [&] {
    const std::span into(static_cast<std::byte*>(buffer), bytes);
    return static_cast<ssize_t>(file->read_at(into, static_cast<std::uint64_t>(offset)));
  });
}

off_t sim_lseek(int descriptor, off_t offset, int whence) {
  const auto dmabuf = std::dynamic_pointer_cast<kfd::Dmabuf>(kfd::find_file(descriptor));
  if (!dmabuf) return SIM_NEXT(lseek, sim_lseek)(descriptor, offset, whence);
  return system_call(-1, [&] { return dmabuf->seek(offset, whence); });
}

int sim_close(int descriptor) {
  return close_with(descriptor, [&] { return SIM_NEXT(close, sim_close)(descriptor); });
}

int sim_fclose(FILE* stream) {
  const int saved_errno = errno;
  const int descriptor = fileno(stream);
  errno = saved_errno;
  if (kfd::find_file(descriptor)) std::fflush(stream);
  return close_with(descriptor, [&] { return SIM_NEXT(fclose, sim_fclose)(stream); });
}

int sim_dup(int original) { return duplicated(original, SIM_NEXT(dup, sim_dup)(original)); }

int sim_dup2(int original, int copy) {
  if (copy != original) close_with(copy, [] { return 0; });
  return duplicated(original, SIM_NEXT(dup2, sim_dup2)(original, copy));
}

int sim_dup3(int original, int copy, int flags) {
  if (copy != original) close_with(copy, [] { return 0; });
  return duplicated(original, SIM_NEXT(dup3, sim_dup3)(original, copy, flags));
}

int sim_fcntl(int descriptor, int command, ...) {
  va_list arguments;
  va_start(arguments, command);
  const auto argument = va_arg(arguments, std::uintptr_t);
  va_end(arguments);

  const int result = SIM_NEXT(fcntl, sim_fcntl)(descriptor, command, argument);
  return command == F_DUPFD || command == F_DUPFD_CLOEXEC ? duplicated(descriptor, result) : result;
}

}  // extern "C"

SIM_EXPORT(ioctl, sim_ioctl);
SIM_EXPORT(mmap, sim_mmap);
SIM_EXPORT(mmap64, sim_mmap);
SIM_EXPORT(munmap, sim_munmap);
SIM_EXPORT(pread, sim_pread);
SIM_EXPORT(pread64, sim_pread);
SIM_EXPORT(__pread_chk, sim_pread);
SIM_EXPORT(__pread64_chk, sim_pread);
SIM_EXPORT(lseek, sim_lseek);
SIM_EXPORT(lseek64, sim_lseek);
SIM_EXPORT(close, sim_close);
SIM_EXPORT(fclose, sim_fclose);
SIM_EXPORT(dup, sim_dup);
SIM_EXPORT(dup2, sim_dup2);
SIM_EXPORT(dup3, sim_dup3);
SIM_EXPORT(fcntl, sim_fcntl);
SIM_EXPORT(fcntl64, sim_fcntl);

}  // namespace sim::shim
