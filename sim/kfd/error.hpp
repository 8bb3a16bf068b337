// How a simulated system call fails. The libc entry points turn an Errno into -1 and errno.
#pragma once

#include <cerrno>
#include <string_view>

namespace sim::kfd {

struct Errno {
  int number;
};

[[noreturn]] inline void fail(int number) { throw Errno{number}; }

inline void require(bool condition, int number) {
  if (!condition) fail(number);
}

/// Fails a request that Linux would serve, and names it on standard error.
[[noreturn]] void not_simulated(std::string_view request);

}  // namespace sim::kfd
