#include "fault/save_area.hpp"

#include <gmock/gmock.h>

#include <random>

#include "fixtures.hpp"

namespace {

using namespace fixtures;
using bw::arch::Isa;
using bw::fault::read_save_area;
using testing::HasSubstr;

std::string refusal(const std::vector<std::uint32_t>& area) {
  try {
    read_save_area(Isa::gfx11, bytes_of(area));
  } catch (const bw::Error& error) {
    return error.what();
  }
  return "accepted";
}

/// A workgroup of two wave32s with LDS, an event, and a wave64 with shared VGPRs.
SaveArea mixed_waves() {
  SaveArea area;
  area.stack({state_word | wave32 | 3 << 10 | 1, 0})
      .add({.pc = 0x100, .word = first_of_group, .vgpr_dwords = 16 * 32, .lds_dwords = 3 * 128})
      .add({.pc = 0x200, .vgpr_dwords = 16 * 32})
      .stack({0xc000'0000, state_word | 2 << 26 | 2, 0})
      .add({.pc = 0x7fff'0000'0300,
            .dwords = {{exec_low, 1}, {exec_high, 2}},
            .word = first_of_group,
            .vgpr_dwords = 12 * 64,
            .shared_vgpr_dwords = 16 * 32});
  return area;
}

TEST(SaveArea, WalksDownThroughWavesOfDifferentSizes) {
  const auto waves = read_save_area(Isa::gfx11, bytes_of(mixed_waves().dwords()));
  ASSERT_EQ(waves.size(), 3U);
  EXPECT_EQ(waves[0].pc, 0x100U);
  EXPECT_EQ(waves[1].pc, 0x200U);
  EXPECT_EQ(waves[1].lanes, 32U);
  EXPECT_EQ(waves[1].vgprs.size(), 16U * 32);

  EXPECT_EQ(waves[2].pc, 0x7fff'0000'0300U);
  EXPECT_EQ(waves[2].lanes, 64U);
  EXPECT_EQ(waves[2].exec, 0x2'0000'0001U);
  EXPECT_EQ(waves[2].sgprs.front(), 0x500U);
  EXPECT_EQ(waves[2].sgprs.back(), 0x500U + 107);
  EXPECT_EQ(waves[2].vgprs.back(), 0x10000U + 12 * 64 - 1);
}

TEST(SaveArea, ReadsTheRegistersOfGfx12) {
  SaveArea area;
  area.stack({state_word | wave32 | 0x40, 0})
      .add({.dwords = {{5, 0xa}, {6, 0xb}, {8, 0xc}, {11, 0xd}, {12, 0xe}, {13, 0xf}},
            .word = first_of_group,
            .lds_dwords = 128 * 256});
  const auto waves = read_save_area(Isa::gfx12, bytes_of(area.dwords()));
  ASSERT_EQ(waves.size(), 1U);
  EXPECT_EQ(waves[0].state_priv, 0xaU);
  EXPECT_EQ(waves[0].exception_flags, 0xbU);
  EXPECT_EQ(waves[0].mode, 0xcU);
  EXPECT_EQ(waves[0].user_flags, 0xdU);
  EXPECT_EQ(waves[0].trap_ctrl, 0xeU);
  EXPECT_EQ(waves[0].status, 0xfU);
}

TEST(SaveArea, GivesNoVgprsForAWaveThatReleasedThem) {
  SaveArea area;
  area.stack({state_word | wave32, 0}).add({.dwords = {{status, 0x0100'0000}}});
  EXPECT_TRUE(read_save_area(Isa::gfx11, bytes_of(area.dwords())).at(0).vgprs.empty());
}

TEST(SaveArea, OfAQueueThatNeverRanIsEmpty) {
  std::vector<std::uint32_t> area{0x1000, 0, 0x1000, 0};
  area.resize(0x400);
  EXPECT_TRUE(read_save_area(Isa::gfx11, bytes_of(area)).empty());
}

TEST(SaveArea, NamesWhatDoesNotAddUp) {
  EXPECT_THAT(refusal({0, 0}), HasSubstr("too small"));
  EXPECT_THAT(refusal({16, 0, 20, 4}), HasSubstr("past its 0x10 bytes"));
  EXPECT_THAT(refusal({0xffff'fff0, 0x20, 16, 0}), HasSubstr("does not start where"));
  EXPECT_THAT(refusal({13, 3, 16, 0}), HasSubstr("whole number"));
  EXPECT_THAT(refusal(SaveArea().add({}).dwords()), HasSubstr("before giving its size"));
  EXPECT_THAT(refusal(mixed_waves().stack({0}).dwords()), HasSubstr("more waves than it holds"));
  EXPECT_THAT(refusal(SaveArea().stack({state_word | wave32, 0}).add({.lds_dwords = 2}).dwords()),
              HasSubstr("8 bytes that belong to no wave"));
}

TEST(SaveArea, DamageIsRefusedOrReadWithinBounds) {
  const auto intact = mixed_waves().dwords();
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 3000; ++round) {
    auto area = intact;
    const std::size_t in_header = random() % 4;
    const std::size_t in_stack = SaveArea::stack_end / 4 - 1 - random() % 10;
    area[round % 2 == 0 ? in_header : in_stack] ^= 1U << random() % 32;
    try {
      std::size_t vgprs = 0;
      for (const auto& wave : read_save_area(Isa::gfx11, bytes_of(area)))
        vgprs += wave.vgprs.size();
      ASSERT_LT(vgprs, area.size());
    } catch (const bw::Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 1500) << "every change to the header breaks its sum";
}

}  // namespace
