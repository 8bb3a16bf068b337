#include <cstdlib>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <string>

#include "fault/trap_area.hpp"

// The linker takes this in place of the embedded handlers.
std::span<const std::byte> barewave::fault::trap_handler_code(arch::Isa) {
  static const std::string code = [] {
    const char* path = std::getenv("BAREWAVE_TEST_HANDLER_FILE");
    if (path == nullptr) throw std::runtime_error("BAREWAVE_TEST_HANDLER_FILE is not set");
    std::ifstream file(path, std::ios::binary);
    return std::string(std::istreambuf_iterator<char>(file), {});
  }();
  return std::as_bytes(std::span(code));
}
