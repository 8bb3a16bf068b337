#pragma once

#include <pthread.h>

#include <csignal>
#include <functional>
#include <system_error>
#include <thread>

#include "error.hpp"

namespace sim::kfd {

/// Starts a thread that runs until the process ends, and takes none of the program's signals.
inline void start_kernel_thread(const char* name, std::function<void()> body) {
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  std::thread thread;
  try {
    thread = std::thread(std::move(body));
  } catch (const std::system_error&) {
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
    fail(ENOMEM);
  }
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  pthread_setname_np(thread.native_handle(), name);
  thread.detach();
}

}  // namespace sim::kfd
