#include <gtest/gtest.h>

#include <barewave/error.hpp>
#include <barewave/registers.hpp>

namespace barewave {
namespace {

using enum Family;
constexpr Family families[] = {gfx9, gfx90a, gfx940, gfx10_1, gfx10_3, gfx11, gfx12};

std::string meaning(Family family, std::string_view name, std::uint32_t value) {
  return Register(family, name).meaning(value);
}

std::string describe(Family family, std::string_view name, std::uint32_t value) {
  return Register(family, name).describe(value);
}

TEST(Family, FollowsFromATargetName) {
  EXPECT_EQ(find_family("gfx906"), gfx9);
  EXPECT_EQ(find_family("gfx90a:xnack-"), gfx90a);
  EXPECT_EQ(find_family("gfx942"), gfx940);
  EXPECT_EQ(find_family("gfx1012"), gfx10_1);
  EXPECT_EQ(find_family("gfx1030"), gfx10_3);
  EXPECT_EQ(find_family("gfx1151"), gfx11);
  EXPECT_EQ(find_family("gfx1201"), gfx12);
  for (const auto family : families) EXPECT_EQ(find_family(to_string(family)), family);
  for (const auto* name : {"", "gfx", "gfx803", "gfx1250", "gfx110x", "navi31"}) {
    EXPECT_FALSE(find_family(name)) << name;
  }
}

TEST(Register, IsFoundUnderEverySpelling) {
  for (const auto* name : {"MODE", "mode", "HW_REG_MODE", "HW_REG_WAVE_MODE", "ixSQ_WAVE_MODE"}) {
    EXPECT_EQ(Register(gfx12, name).name(), "SQ_WAVE_MODE");
  }
  for (const auto* name : {"pgm_rsrc1", "mmCOMPUTE_PGM_RSRC1", "R_00B848_COMPUTE_PGM_RSRC1"}) {
    EXPECT_EQ(Register(gfx11, name).address(), 0x2e12U);
  }
  for (const auto family : families) {
    EXPECT_EQ(Register(family, "GCVM_L2_PROTECTION_FAULT_STATUS").field("CID", 0x1030), 8U);
    for (const auto& entry : Register::all(family)) {
      EXPECT_EQ(Register(family, entry.name()).name(), entry.name());
    }
  }
  EXPECT_THROW(Register(gfx12, "TRAPSTS"), Error);
}

TEST(Register, IsFoundByAddress) {
  for (const auto family : families) {
    EXPECT_EQ(Register::at(family, 0x2e16)->name(), "COMPUTE_STATIC_THREAD_MGMT_SE0");
    EXPECT_EQ(Register::at(family, 0xc200)->name(), "GRBM_GFX_INDEX");
    EXPECT_FALSE(Register::at(family, 0));
  }
  EXPECT_EQ(Register::at(gfx11, 0xc824 / 4)->name(), "CP_MQD_BASE_ADDR");
  EXPECT_EQ(Register::at(gfx9, 0xc914 / 4)->name(), "CP_MQD_BASE_ADDR");
}

TEST(Register, HardwareIdMovesBetweenFamilies) {
  EXPECT_EQ(Register(gfx9, "HW_ID").field("SE_ID", 0xe000), 3U);
  EXPECT_EQ(Register(gfx940, "HW_ID").field("SE_ID", 0xe000), 7U);
  EXPECT_EQ(Register(gfx10_3, "HW_ID1").field("SE_ID", 0x1c0000), 3U);
  EXPECT_EQ(Register(gfx11, "HW_ID1").field("SE_ID", 0x1c0000), 7U);
  EXPECT_EQ(describe(gfx940, "XCC_ID", 5), "XCC_ID=5");
  EXPECT_EQ(meaning(gfx11, "HW_ID1", 0x200c0e03), "SE 3, SA 0, WGP 3, SIMD 2, wave 3");
  EXPECT_EQ(meaning(gfx11, "HW_ID2", 0x091f0102), "ME 1, pipe 0, queue 2, VMID 9");
}

TEST(Register, ModeBitsChangeMeaning) {
  EXPECT_EQ(describe(gfx9, "MODE", 1U << 27), "GPR_IDX_EN");
  EXPECT_EQ(describe(gfx10_3, "MODE", 1U << 27 | 1U << 11), "DEBUG_EN DISABLE_PERF");
  EXPECT_EQ(describe(gfx11, "MODE", 1U << 11), "TRAP_AFTER_INST_EN");
  EXPECT_EQ(describe(gfx11, "STATUS", 1U << 29), "SCRATCH_EN");
  EXPECT_EQ(describe(gfx12, "STATUS", 1U << 29), "WAVE64");
  EXPECT_EQ(meaning(gfx11, "MODE", 0x3f0), "round to nearest even, denormals kept");
  EXPECT_EQ(meaning(gfx11, "MODE", 0x40cf),
            "round towards zero, denormals flushed (f32), kept (f16, f64), "
            "traps on division by zero");
}

TEST(Register, SizesUseTheFamilysUnits) {
  EXPECT_EQ(meaning(gfx11, "GPR_ALLOC", 0x27000), "160 VGPRs");
  EXPECT_EQ(meaning(gfx9, "GPR_ALLOC", 0x01000300), "16 VGPRs, 32 SGPRs");
  EXPECT_EQ(meaning(gfx940, "GPR_ALLOC", 0xc0), "32 VGPRs, 16 SGPRs");
  EXPECT_EQ(meaning(gfx11, "LDS_ALLOC", 0x4000), "1024 bytes of LDS");
  EXPECT_EQ(meaning(gfx12, "LDS_ALLOC", 0x4000), "2048 bytes of LDS");
  EXPECT_EQ(meaning(gfx11, "PQ_CONTROL", 0x08084514), "ring of 8388608 bytes");
}

TEST(Register, SplitCountersAreJoined) {
  EXPECT_EQ(meaning(gfx9, "IB_STS", 0x00400001), "outstanding: 17 vector memory");
  EXPECT_EQ(meaning(gfx10_3, "IB_STS", 0x01000180), "outstanding: 49 LDS, scalar or message");
  EXPECT_EQ(meaning(gfx11, "IB_STS", 0xc00), "outstanding: 3 vector memory");
  EXPECT_EQ(meaning(gfx12, "IB_STS", 0x02000200), "outstanding: 1 load, 2 store");
}

TEST(Register, TheFillerIsUnreadableWholeOrMasked) {
  EXPECT_EQ(describe(gfx11, "TRAPSTS", 0xbebebeef), "unreadable");
  EXPECT_EQ(describe(gfx11, "TRAPSTS", 0x101ebcef), "unreadable");
  EXPECT_EQ(meaning(gfx11, "TRAPSTS", 0x101ebcef), "");
  EXPECT_EQ(describe(gfx11, "IB_STS", 0xbc00bee7), "unreadable");
  EXPECT_EQ(meaning(gfx11, "TRAPSTS", 0x800), "illegal instruction");
  EXPECT_EQ(meaning(gfx11, "TRAPSTS", 0x100), "memory violation");
  EXPECT_EQ(meaning(gfx12, "EXCP_FLAG_PRIV", 0x10), "memory violation");
  // The masked filler is also what a wave64 with forward progress reads.
  EXPECT_FALSE(Register(gfx11, "IB_STS2").unreadable(0xe03));
}

}  // namespace
}  // namespace barewave
