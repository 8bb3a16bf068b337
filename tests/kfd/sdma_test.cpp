#include <unistd.h>

#include "client.hpp"

namespace kfd_test {
namespace {

struct Copier {
  /// Submits packets and waits until they are done.
  void run(const std::vector<std::uint32_t>& packets) {
    queue.submit(packets);
    queue.submit(sdma_fence(progress.address, ++submitted));
    EXPECT_TRUE(eventually([&] { return progress.at(0) == submitted; }));
  }

  Gpu gpu;
  Queue queue{gpu, abi::QueueType::sdma};
  Memory progress = gpu.allocate(page);
  Memory from = gpu.allocate(4 << 20);
  Memory to = gpu.allocate(4 << 20);
  std::uint32_t submitted = 0;
};

PROCESS_TEST(Sdma, CopiesOneByteMoreThanItsCount) {
  constexpr std::uint32_t bytes = (3 << 20) + 5;
  Copier c;
  c.run({0x0B, c.from.low(), c.from.high(), 0xAB, (4 << 20) - 1});
  c.run({1, bytes - 1, 0, c.from.low(), c.from.high(), c.to.low() + 1, c.to.high()});
  EXPECT_EQ(c.to.at<std::uint8_t>(0), 0);
  EXPECT_EQ(c.to.at<std::uint8_t>(1), 0xAB);
  EXPECT_EQ(c.to.at<std::uint8_t>(bytes), 0xAB);
  EXPECT_EQ(c.to.at<std::uint8_t>(bytes + 1), 0);
}

PROCESS_TEST(Sdma, FillsDwordsWithEitherFormOfTheCount) {
  Copier c;
  c.run({0x8000000B, c.to.low(), c.to.high(), 0x12345678, 16 - 4});
  c.run({0x8000000B, c.from.low(), c.from.high(), 0x12345678, 16 - 1});
  for (const Memory& memory : {c.to, c.from}) {
    EXPECT_EQ(memory.at(3), 0x12345678);
    EXPECT_EQ(memory.at(4), 0);
  }
}

PROCESS_TEST(Sdma, CopiesARectangle) {
  Copier c;
  for (std::uint32_t i = 0; i < 64; ++i) c.from.at(i) = i;
  // Two by two dwords, from (1, 2) in rows of 8 to the corner of rows of 4.
  c.run({0x40000401, c.from.low(), c.from.high(), 2 << 16 | 1, 7 << 13, 63, c.to.low(), c.to.high(),
         0, 3 << 13, 15, 1 << 16 | 1, 0});
  const std::vector<std::uint32_t> seen{c.to.at(0), c.to.at(1), c.to.at(2), c.to.at(4), c.to.at(5)};
  EXPECT_EQ(seen, (std::vector<std::uint32_t>{17, 18, 0, 25, 26}));
}

PROCESS_TEST(Sdma, APollComparesThirtyTwoBits) {
  Copier c;
  c.from.at<std::uint64_t>(0) = std::uint64_t{1} << 32;
  c.queue.submit({0xD0000008, c.from.low(), c.from.high(), 5, 0xFFFFFFFF, 0x0FFF0004});
  c.queue.submit(sdma_fence(c.to.address, 1));
  usleep(20'000);
  EXPECT_EQ(c.to.at(0), 0);
  c.from.at(0) = 6;
  EXPECT_TRUE(eventually([&] { return c.to.at(0) == 1; }));
}

PROCESS_TEST(Sdma, AddsAtomicallyAndTellsTheTime) {
  Copier c;
  c.to.at<std::uint64_t>(0) = std::uint64_t{1} << 32;
  c.run({47U << 25 | 10, c.to.low(), c.to.high(), ~0U, ~0U, 0, 0, 0});
  EXPECT_EQ(c.to.at<std::uint64_t>(0), 0xFFFFFFFF);
  c.run({0x20D, c.from.low(), c.from.high()});
  c.run({0x20D, c.from.low() + 32, c.from.high()});
  EXPECT_GT(c.from.at<std::uint64_t>(4), c.from.at<std::uint64_t>(0));
}

PROCESS_TEST(Sdma, ItsReadPointerCountsBytesAndNeverWraps) {
  Copier c;
  for (int i = 0; i < 6; ++i) c.run(std::vector<std::uint32_t>(508));
  EXPECT_TRUE(eventually([&] { return c.queue.read_pointer() == 3 * page; }));
}

TEST(SdmaRule, APacketMayNotStraddleTheEndOfTheRing) {
  expect_broken_rule("sdma-straddle", [] {
    Copier c;
    c.run(std::vector<std::uint32_t>(1018));
    c.queue.submit(sdma_fence(c.to.address, 1));
  });
}

TEST(SdmaRule, ATimestampIsAlignedToThirtyTwoBytes) {
  expect_broken_rule("sdma-alignment", [] {
    Copier c;
    c.queue.submit({0x20D, c.to.low() + 8, c.to.high()});
  });
}

TEST(SdmaRule, TheWritePointerCoversWholePackets) {
  expect_broken_rule("sdma-cut-packet", [] { Copier().queue.submit({1, 0, 0}); });
}

TEST(SdmaRule, AnOpcodeMustExist) {
  expect_broken_rule("sdma-bad-packet", [] { Copier().queue.submit({0xFF}); });
}

}  // namespace
}  // namespace kfd_test
