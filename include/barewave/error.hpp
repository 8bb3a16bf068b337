#pragma once

#include <stdexcept>

#include <barewave/export.hpp>

namespace barewave {

/// The base of everything barewave throws. `what()` names the cause and, where there is one, the
/// fix.
class BAREWAVE_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  ~Error() override;
};

}  // namespace barewave
