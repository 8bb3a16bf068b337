#include <gtest/gtest.h>

#include <random>
#include <vector>

#include <barewave/decode.hpp>

namespace barewave {
namespace {

using Dwords = std::vector<std::uint32_t>;

std::string pm4(const Dwords& stream) { return decode_pm4(stream).at(0).summary; }
std::string sdma(const Dwords& stream) { return decode_sdma(stream).at(0).summary; }

Packet aql(Dwords packet) {
  packet.resize(16);
  return decode_aql(packet).at(0);
}

TEST(Pm4, ListsADispatchWithItsRegisters) {
  const Dwords stream{0xc0037600, 0x207, 64,         1,          1,  //
                      0xc0027600, 0x20c, 0x12345678, 0x17f,          //
                      0xc0017600, 0x213, 0x00010084, 0xc0031500, 1024, 2, 1, 0x8025};
  EXPECT_EQ(to_string(decode_pm4(stream)),
            "0x0000  SET_SH_REG       COMPUTE_NUM_THREAD_X      = 0x00000040  NUM_THREAD_FULL=64\n"
            "                         COMPUTE_NUM_THREAD_Y      = 0x00000001  NUM_THREAD_FULL=1\n"
            "                         COMPUTE_NUM_THREAD_Z      = 0x00000001  NUM_THREAD_FULL=1\n"
            "0x0014  SET_SH_REG       COMPUTE_PGM_LO            = 0x12345678\n"
            "                         COMPUTE_PGM_HI            = 0x0000017f  DATA=127\n"
            "0x0024  SET_SH_REG       COMPUTE_PGM_RSRC2         = 0x00010084  "
            "USER_SGPR=2 TGID_X_EN LDS_SIZE=2 (1024 bytes of LDS)\n"
            "0x0030  DISPATCH_DIRECT  1024 x 2 x 1 work-items in groups of 64 x 1 x 1, wave32, "
            "program at 0x7f1234567800\n");
}

TEST(Pm4, RegisterFieldsFollowTheFamily) {
  const Dwords stream{0xc0017600, 0x213, 0x40};
  EXPECT_EQ(decode_pm4(stream, Family::gfx11)[0].registers[0].note, "TRAP_PRESENT (no LDS)");
  EXPECT_EQ(decode_pm4(stream, Family::gfx12)[0].registers[0].note, "DYNAMIC_VGPR (no LDS)");
}

TEST(Pm4, AcquireAndReleaseNameTheirCaches) {
  EXPECT_EQ(pm4({0xc0065800, 0, ~0U, 0xffffff, 0, 0, 10, 0x380}), "invalidate scalar, vector, L1");
  EXPECT_EQ(pm4({0xc0065800, 0, ~0U, 0xffffff, 0, 0, 10, 0xc3b1}),
            "write back metadata, L2; invalidate instruction, scalar, vector, L1, metadata, L2");
  EXPECT_EQ(pm4({0xc0064900, 0x06600514, 0x42000000, 0x1000, 1, 7, 0, 9}),
            "at CACHE_FLUSH_AND_INV_TS_EVENT: write back L2; [0x100001000] = 0x7 (64 bits); "
            "interrupt 0x9");
}

TEST(Pm4, WaitsAndWritesReadAsStatements) {
  EXPECT_EQ(pm4({0xc0053c00, 0x15, 0x2000, 0, 3, ~0U, 4}), "until [0x2000] >= 0x3");
  EXPECT_EQ(pm4({0xc0053c00, 0x43, 0x100, 0x101, 1, 1, 4}),
            "register 0x100 = 0x1, then until register 0x101 & 0x1 == 0x1");
  EXPECT_EQ(pm4({0xc0043700, 0x100500, 0x2000, 0, 1, 2}), "[0x2000] = 0x1 0x2");
  EXPECT_EQ(pm4({0xc0044000, 0x110509, 0, 0, 0x2000, 0}), "[0x2000] = GPU clock (64 bits)");
  EXPECT_EQ(pm4({0xc0044000, 0x204, 0xd1c0, 0, 0x2000, 0}), "[0x2000] = SQ_PERFCOUNTER0_LO");
  EXPECT_EQ(pm4({0xc0023f00, 0x2000, 0, 0x800010}), "run 16 dwords at 0x2000");
  EXPECT_EQ(pm4({0xc0004600, 0x407}), "CS_PARTIAL_FLUSH (type 7, index 4)");
}

TEST(Pm4, SaysWhatIsWrongAndGoesOn) {
  const auto packets = decode_pm4(Dwords{0xffff1000, 0xffff1000, 0, 0, 0xc0000100, 0,  //
                                         0xc0001500, 4, 0xc0031500, 4});
  ASSERT_EQ(packets.size(), 5U);
  EXPECT_EQ(packets[0].summary, "2 dwords");
  EXPECT_EQ(packets[1].problem, "0x00000000 is not a type-3 packet header");
  EXPECT_EQ(packets[2].problem, "no packet has opcode 0x1");
  EXPECT_EQ(packets[3].problem, "the header's count is too small for this packet");
  EXPECT_EQ(packets[4].problem, "cut short: 3 dwords missing");
  EXPECT_EQ(packets[4].summary, "x=0x4");
  EXPECT_FALSE(packets[4].find("y"));
}

TEST(Aql, ReadsEachKindOfPacket) {
  EXPECT_EQ(aql({0x10d02, 0x10040, 1, 256, 1, 1, 0, 512, 0x1000, 0, 0x2000}).summary,
            "256 x 1 x 1 work-items in groups of 64 x 1 x 1, kernel object 0x1000, arguments at "
            "0x2000, 512 bytes of LDS; header 0xd02: barrier, acquire system, release agent");
  EXPECT_EQ(aql({5, 0, 0x40, 0, 0x80}).summary,
            "waits for signal 0x40 or 0x80; header 0x5: acquire none, release none");
  EXPECT_EQ(aql({0x10000, 0xc0023f00, 0x3000, 0, 0x800008}).find("dwords"), 8U);
  EXPECT_EQ(aql({0x20000, 0, 0x40, 0, 1}).name, "BARRIER_VALUE");
  EXPECT_EQ(decode_aql(Dwords(48, 1)).at(0).summary, "3 empty slots");
}

TEST(Aql, SaysWhatIsWrong) {
  EXPECT_EQ(aql({2, 0x400040, 1}).problem, "a workgroup cannot have 4096 work-items");
  EXPECT_EQ(aql({2, 0x10001, 1}).problem, "the kernel object is null");
  EXPECT_EQ(aql({9}).problem, "no packet has type 9");
  EXPECT_NE(aql({0}).problem, "");
}

TEST(Sdma, CountsAreOneMoreThanWritten) {
  EXPECT_EQ(sdma({1, 4095, 0, 0x1000, 0, 0x2000, 1}), "4096 bytes from 0x1000 to 0x100002000");
  EXPECT_EQ(sdma({0x8000000b, 0x1000, 0, 7, 60}), "64 bytes at 0x1000 with 0x7");
  EXPECT_EQ(sdma({0x8000000b, 0x1000, 0, 7, 63}), "64 bytes at 0x1000 with 0x7");
  EXPECT_EQ(decode_sdma(Dwords{2, 0x1000, 0, 1, 5, 6, 6, 3}).at(1).summary, "interrupt 0x3");
}

TEST(Sdma, ReadsSynchronisation) {
  EXPECT_EQ(sdma({0xd0000008, 0x1000, 0, 2, ~0U, 0x0fff0004}), "until [0x1000] >= 0x2");
  EXPECT_EQ(sdma({0x30005, 0x1000, 0, 2}), "[0x1000] = 0x2");
  EXPECT_EQ(sdma({0x111, 0, 0x80400000, 0, 0}), "write back scalar, L2");
  EXPECT_EQ(sdma({0xee, 6, 1}), "3 dwords not decoded");
}

TEST(Decoders, AccountForEveryDwordOfAnyInput) {
  std::mt19937 random(7);
  for (int round = 0; round < 2000; ++round) {
    Dwords stream(random() % 40);
    for (auto& word : stream) {
      constexpr std::uint32_t masks[] = {~0U, 0xc007ff00, 0x1f, 0x3011f};
      word = static_cast<std::uint32_t>(random()) & masks[random() % 4];
    }
    for (const auto& packets : {decode_pm4(stream), decode_aql(stream), decode_sdma(stream)}) {
      std::size_t end = 0;
      for (const auto& packet : packets) {
        ASSERT_EQ(packet.offset, end);
        end += packet.dwords;
      }
      ASSERT_GE(end, stream.size());
      ASSERT_TRUE(end == stream.size() || !packets.back().problem.empty());
    }
  }
}

}  // namespace
}  // namespace barewave
