#pragma once

#include <fmt/core.h>

#include <utility>

#include <barewave/error.hpp>

namespace barewave {

/// Throws an Error with a formatted message.
template <class... Args>
[[noreturn, gnu::cold]] void fail(fmt::format_string<Args...> message, Args&&... args) {
  throw Error(fmt::format(message, std::forward<Args>(args)...));
}

[[noreturn, gnu::cold, gnu::noinline]] inline void fail_moved_from(const char* handle) {
  fail("this {} has been moved from; use the handle that it was moved to", handle);
}

}  // namespace barewave
