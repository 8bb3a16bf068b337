#include "user_memory.hpp"

#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "error.hpp"

namespace sim::kfd {
namespace {

void transfer(long call, const void* local, std::uint64_t user, std::size_t bytes) {
  const iovec ours{const_cast<void*>(local), bytes};
  const iovec theirs{reinterpret_cast<void*>(user), bytes};
  const long copied = syscall(call, gettid(), &ours, 1L, &theirs, 1L, 0L);
  require(copied == static_cast<long>(bytes), EFAULT);
}

}  // namespace

void copy_from_user(void* to, std::uint64_t from, std::size_t bytes) {
  transfer(SYS_process_vm_readv, to, from, bytes);
}

void copy_to_user(std::uint64_t to, const void* from, std::size_t bytes) {
  transfer(SYS_process_vm_writev, from, to, bytes);
}

void require_kernel_memory(std::uint64_t bytes) {
  constexpr std::uint64_t largest_kmalloc = 4 << 20;
  require(bytes <= largest_kmalloc, ENOMEM);
}

}  // namespace sim::kfd
