#include "queue/bump_ring.hpp"

#include <gtest/gtest.h>

namespace {

using barewave::queue::BumpRing;

TEST(BumpRing, HandsOutASegmentInOrderAndNoMore) {
  std::array<std::byte, BumpRing::segments * 100> memory{};
  BumpRing ring(memory);
  EXPECT_EQ(ring.take(60), memory.data());
  EXPECT_FALSE(ring.has_room(41));
  EXPECT_EQ(ring.take(40), &memory[60]);
  EXPECT_FALSE(ring.has_room(1));
}

TEST(BumpRing, EntersASegmentAgainOnlyOnceItsCheckpointHasBeenPassed) {
  std::array<std::byte, BumpRing::segments * 100> memory{};
  BumpRing ring(memory);
  for (std::size_t checkpoint = 1; checkpoint < BumpRing::segments; ++checkpoint) {
    ASSERT_TRUE(ring.advance(checkpoint, 0));
    EXPECT_EQ(ring.take(1), &memory[checkpoint * 100]);
  }
  EXPECT_FALSE(ring.advance(8, 0));
  EXPECT_EQ(ring.bytes_left(), 99);
  ASSERT_TRUE(ring.advance(8, 1));
  EXPECT_EQ(ring.take(1), memory.data());
  EXPECT_FALSE(ring.advance(9, 1));
}

}  // namespace
