#include <gmock/gmock.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "fixtures.hpp"

namespace {

using namespace fixtures;
using bw::fault::make_fault;
using testing::HasSubstr;

bw::fault::Snapshot two_aborts() {
  auto snapshot = snapshot_for("gfx1151");
  snapshot.trap_records = {gfx11_abort(saxpy_address + 0x54, 1),
                           gfx11_abort(saxpy_address + 0x54, 0)};
  snapshot.last_finished = launch(3, "fill").info;
  snapshot.unfinished = {launch(4, "saxpy")};
  return snapshot;
}

std::string report_of(const bw::Wave& wave) { return bw::Fault({.waves = {wave}}).what(); }

TEST(Text, IsTheWholeReport) {
  EXPECT_STREQ(make_fault(two_aborts()).what(),
               R"(a wave aborted (wave_abort, code 1) in kernel saxpy, on gfx1151 over PM4
  2 waves at saxpy+0x54 (pc 0x7f1234561054): wave_abort, s_trap 2
    launch 4, workgroup (0, 2, 1), wave 5, lanes 0-3, 8, on SE 3 SA 0 WGP 3 SIMD 2 slot 3
    launch 4, workgroup (1, 2, 1), wave 5, lanes 0-3, 8, on SE 3 SA 0 WGP 3 SIMD 2 slot 3
    registers of the first
      STATUS          00010c60  PRIV TRAP_EN VCCZ IN_TG VALID
      MODE            000003f0  FP_DENORM=15 DX10_CLAMP IEEE
      TRAPSTS         00000000
      HW_ID1          200c0e03  WAVE_ID=3 SIMD_ID=2 WGP_ID=3 SE_ID=3 DP_RATE=1
      HW_ID2          09010102  QUEUE_ID=2 ME_ID=1 WG_ID=1 VM_ID=9
  last finished: launch 3, fill, 1024 items in groups of 256
  unfinished:    launch 4, saxpy, 1024 items in groups of 256
  The unfinished work was discarded; the queue takes work again.)");
}

TEST(Text, ListsLanesInRuns) {
  EXPECT_THAT(report_of({.exec = 0}), HasSubstr("no lane"));
  EXPECT_THAT(report_of({.exec = 0xffff'ffff}), HasSubstr("all 32 lanes"));
  EXPECT_THAT(report_of({.lanes = 64, .exec = 0xffff'ffff}), HasSubstr("lanes 0-31"));
  EXPECT_THAT(report_of({.lanes = 64, .exec = 1ULL << 63}), HasSubstr("lane 63"));
  EXPECT_THAT(report_of({.exec = 0x5555'5555}), HasSubstr("16 lanes (exec 0x55555555)"));
}

TEST(Text, ShowsTheVgprsOfTheFirstActiveLane) {
  bw::Wave wave{.exec = 0x6, .vgprs = std::vector<std::uint32_t>(64)};
  wave.vgprs[1] = 0xa;
  wave.vgprs[33] = 0xb;
  EXPECT_THAT(report_of(wave), HasSubstr("v0-v1, lane 1   0000000a 0000000b\n"));
}

TEST(Text, CallsAnApproximatePcApproximate) {
  EXPECT_THAT(report_of({.pc_is_approximate = true}), HasSubstr("the PC is approximate"));
}

TEST(Text, StaysShortForAFullGpuAndAFullRing) {
  auto snapshot = two_aborts();
  for (std::uint32_t i = 0; i < 3000; ++i) {
    snapshot.trap_records.push_back(gfx11_abort(saxpy_address + 4 * (i % 64), i));
    snapshot.unfinished.push_back(launch(5 + i, "saxpy"));
  }
  const bw::Fault fault = make_fault(snapshot);
  EXPECT_EQ(fault.waves().size(), 3002U);
  EXPECT_LT(std::ranges::count(std::string_view(fault.what()), '\n'), 120);
}

TEST(Json, HoldsTheReport) {
  const auto json = nlohmann::json::parse(make_fault(two_aborts()).json());
  EXPECT_EQ(json["format"], 1);
  EXPECT_EQ(json["outcome"], "fault");
  EXPECT_EQ(json["exceptions"][0]["name"], "wave_abort");
  EXPECT_EQ(json["kernel"], "saxpy");
  EXPECT_EQ(json["candidates"][0]["index"], 4);
  EXPECT_TRUE(json["memory_fault"].is_null());

  const auto& wave = json["waves"][1];
  EXPECT_EQ(wave["pc"], "0x7f1234561054");
  EXPECT_EQ(wave["location"]["offset"], 0x54);
  EXPECT_EQ(wave["workgroup"], nlohmann::json({1, 2, 1}));
  EXPECT_EQ(wave["registers"]["SQ_WAVE_HW_ID2"]["fields"]["VM_ID"], 9);
}

TEST(Json, KeepsUsersTextAsText) {
  const bw::Timeout timeout({.assertions = {{.message = "s[i] != '\"'\n", .file = "caf\xe9.c"}}});
  const auto json = nlohmann::json::parse(timeout.json());
  EXPECT_EQ(json["outcome"], "timeout");
  EXPECT_EQ(json["assertions"][0]["message"], "s[i] != '\"'\n");
  EXPECT_EQ(json["assertions"][0]["file"], "caf\uFFFD.c");
}

}  // namespace
