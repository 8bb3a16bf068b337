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

}  // namespace barewave
