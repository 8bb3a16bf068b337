// A quick pass over the fuzz targets that needs no libFuzzer. It finds most under the sanitizers.

#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <random>

#include "targets.hpp"

namespace fuzz {
namespace {

class Mutator {
 public:
  explicit Mutator(Seeds seeds) : seeds_(std::move(seeds)) {}

  std::string next() {
    std::string input = any_seed();
    for (auto edits = 1 + below(4); edits > 0 && !input.empty(); --edits) edit(input);
    return input;
  }

 private:
  std::size_t below(std::size_t limit) { return random_() % limit; }
  const std::string& any_seed() { return seeds_[below(seeds_.size())]; }

  void edit(std::string& input) {
    constexpr std::array<std::uint32_t, 6> edges{0, 1, 0x100, 0x7fffffff, 0x80000000, ~0U};
    const std::size_t at = below(input.size());
    const std::size_t length = 1 + below(32);
    switch (below(12)) {
      case 0: input.resize(at); break;
      case 1: input.erase(at, length); break;
      case 2: {
        const std::string& other = any_seed();
        input.insert(at, other, below(other.size()), 4 * length);
        break;
      }
      case 3: input.insert(at, length, "09f \n"[below(5)]); break;
      case 4:
      case 5:
      case 6: {
        const std::size_t aligned = at / 4 * 4;
        std::memcpy(&input[aligned], &edges[below(edges.size())],
                    std::min<std::size_t>(4, input.size() - aligned));
        break;
      }
      case 7:
      case 8: input[at] = static_cast<char>(input[at] ^ 1 << below(8)); break;
      default: input[at] = static_cast<char>(random_());
    }
  }

  Seeds seeds_;
  std::mt19937_64 random_{static_cast<std::uint64_t>(GTEST_FLAG_GET(random_seed))};
};

/// In a block of its own size, so that AddressSanitizer sees a read past its end.
bool accepts(const Target& target, const std::string& input) {
  const std::vector<char> exact(input.begin(), input.end());
  return target.accepts({exact.data(), exact.size()});
}

class Parser : public testing::TestWithParam<std::size_t> {
 public:
  const Target& target = targets[GetParam()];
};

TEST_P(Parser, AcceptsItsSeeds) {
  for (const std::string& seed : target.seeds()) EXPECT_NO_THROW(target.parse(seed));
}

TEST_P(Parser, KeepsItsPromisesOnMutatedSeeds) {
  constexpr int rounds = 2000;
  Mutator mutator(target.seeds());
  int accepted = 0;
  for (int round = 0; round < rounds; ++round) {
    const std::string input = mutator.next();
    ASSERT_NO_THROW(accepted += accepts(target, input)) << testing::PrintToString(input);
  }
  EXPECT_GT(accepted, rounds / 20) << "few inputs get past the parser's first checks";
}

INSTANTIATE_TEST_SUITE_P(, Parser, testing::Range<std::size_t>(0, targets.size()),
                         [](const auto& test) { return std::string(targets[test.param].name); });

}  // namespace
}  // namespace fuzz
