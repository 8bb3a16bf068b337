// libFuzzer's way into the target that the program is named after.

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <stdexcept>

#include "../targets.hpp"

namespace {

namespace fs = std::filesystem;

const fuzz::Target* target = nullptr;

void write_seeds(const fs::path& corpus) {
  int number = 0;
  for (const std::string& seed : target->seeds()) {
    std::ofstream(corpus / ("seed-" + std::to_string(++number)), std::ios::binary) << seed;
  }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)

/// An empty corpus directory gets the target's seeds.
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  const std::span arguments(*argv, static_cast<std::size_t>(*argc));
  const std::string program = fs::path(arguments[0]).filename();
  for (const fuzz::Target& candidate : fuzz::targets) {
    if (program.ends_with(candidate.name)) target = &candidate;
  }
  if (target == nullptr) throw std::runtime_error(program + " is not named after a target");
  for (const fs::path path : arguments.subspan(1)) {
    if (fs::is_directory(path) && fs::is_empty(path)) write_seeds(path);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  target->accepts({reinterpret_cast<const char*>(data), size});
  return 0;
}

// NOLINTEND(readability-identifier-naming)
