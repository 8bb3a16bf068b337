#include "kfd/fork.hpp"

#include <pthread.h>
#include <sys/mman.h>

#include <cerrno>

#include "arch/bits.hpp"
#include "kfd/system.hpp"

namespace barewave::kfd {

std::unique_lock<std::mutex> hold_off_fork() {
  static constinit std::mutex mutex;
  static constinit std::once_flag registered;
  std::call_once(registered, [] {
    const auto unlock = [] { mutex.unlock(); };
    pthread_atfork([] { mutex.lock(); }, unlock, unlock);
  });
  return std::unique_lock(mutex);
}

WipedPage::WipedPage()
    : data_(mmap(nullptr, arch::page_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
                 0)) {
  if (data_ == MAP_FAILED) fail_with_errno("mapping a page", errno);
  madvise(data_, arch::page_bytes, MADV_WIPEONFORK);
}

WipedPage::~WipedPage() { munmap(data_, arch::page_bytes); }

}  // namespace barewave::kfd
