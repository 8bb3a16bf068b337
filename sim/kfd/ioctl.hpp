// An ioctl's arguments, copied in and out as Linux does it. The caller's structure may be older or
// newer than ours: what it lacks reads as zero.
#pragma once

#include <sys/ioctl.h>

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "error.hpp"
#include "user_memory.hpp"

namespace sim::kfd {

struct IoctlCall {
  std::uint32_t request;
  std::uint64_t argument;

  std::uint32_t number() const { return _IOC_NR(request); }

  /// Runs a handler, which may return the ioctl's result. The arguments are copied back if `known`,
  /// the kernel's own form of the request, says so, and that even after a failure.
  template <class Context, class Result, class Arguments>
  int run(std::uint32_t known, Result (*handler)(Context&, Arguments&), Context& context) const {
    const std::size_t bytes = std::min<std::size_t>(_IOC_SIZE(request), sizeof(Arguments));
    Arguments arguments;
    std::memset(static_cast<void*>(&arguments), 0, sizeof arguments);
    if ((known & IOC_IN) != 0) copy_from_user(&arguments, argument, bytes);

    int result = 0;
    int error = 0;
    try {
      if constexpr (std::is_void_v<Result>) {
        handler(context, arguments);
      } else {
        result = handler(context, arguments);
      }
    } catch (const Errno& failure) {
      error = failure.number;
    }
    if ((known & IOC_OUT) != 0) copy_to_user(argument, &arguments, bytes);
    require(error == 0, error);
    return result;
  }
};

/// One row of a device's table of ioctls.
template <class Context>
struct Command {
  std::uint32_t request;
  int (*run)(const IoctlCall&, std::uint32_t request, Context&);
};

template <auto handler>
inline constexpr auto serve = [](const IoctlCall& call, std::uint32_t known, auto& context) {
  return call.run(known, handler, context);
};

}  // namespace sim::kfd
