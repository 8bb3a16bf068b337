#include <barewave/error.hpp>

namespace barewave {

// Defined here so that the class has one vtable, in this library.
Error::~Error() = default;

}  // namespace barewave
