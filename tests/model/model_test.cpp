// Random programs over the whole API, against serial execution on the host.
//
// BAREWAVE_MODEL_SEEDS="FIRST COUNT" runs other programs than the usual few.

#include <gtest/gtest.h>

#include <cstdio>
#include <cstdlib>
#include <sstream>

#include "program.hpp"

namespace model {
namespace {

constexpr int actions_in_a_program = 150;

TEST(Model, RandomProgramsGiveTheResultsOfSerialExecution) {
  std::uint32_t first = 1;
  std::uint32_t count = 30;
  if (const char* const seeds = std::getenv("BAREWAVE_MODEL_SEEDS")) {
    ASSERT_TRUE(std::istringstream(seeds) >> first >> count) << "expected FIRST COUNT: " << seeds;
  }
  for (std::uint32_t seed = first; seed != first + count; ++seed) {
    // A broken rule of the simulator ends the process, so the seed must be out before that.
    fmt::print("seed {}\n", seed);
    std::fflush(stdout);
    std::string listing;
    try {
      Program(seed, listing).run(actions_in_a_program);
    } catch (const std::exception& error) {
      FAIL() << listing << "The last action failed: " << error.what()
             << "\nRun it again with BAREWAVE_MODEL_SEEDS=\"" << seed << " 1\".";
    }
  }
}

}  // namespace
}  // namespace model
