#pragma once

#include <gtest/gtest.h>

#include <initializer_list>
#include <string_view>

#include <barewave/error.hpp>

namespace support {

/// Passes if `action` throws a `Thrown` whose message holds every one of `words`.
template <class Thrown = barewave::Error, class Action>
testing::AssertionResult fails_with(std::initializer_list<std::string_view> words,
                                    const Action& action) {
  try {
    action();
  } catch (const Thrown& error) {
    for (const auto word : words) {
      if (std::string_view(error.what()).find(word) == std::string_view::npos) {
        return testing::AssertionFailure() << "no \"" << word << "\" in: " << error.what();
      }
    }
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace support
