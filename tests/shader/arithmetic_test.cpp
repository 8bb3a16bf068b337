// What one lane computes: integers, floats, modifiers, MODE and the exception flags.
#include <gtest/gtest.h>

#include <cfenv>
#include <cmath>
#include <random>

#include "shader/cases.hpp"
#include "shader/execute/floats.hpp"

namespace sim::shader::test {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr float largest = std::numeric_limits<float>::max();
constexpr float smallest_normal = std::numeric_limits<float>::min();
constexpr u32 quiet_nan = 0x7FC0'0000;
constexpr u32 signalling_nan = 0x7F80'0001;
constexpr u32 denormal = 0x0000'0100;

TEST(ScalarAlu, ComputesResults) {
  expect_results(
      gfx1100, in_s2,
      {
          {"s_add_u32 s2, s4, s6 | s_addc_u32 s3, s5, s7", {0x1'FFFF'FFFF, 1}, 0x2'0000'0000},
          {"s_sub_u32 s2, s4, s6 | s_subb_u32 s3, s5, s7", {0x2'0000'0000, 1}, 0x1'FFFF'FFFF},
          {"s_mul_hi_i32 s2, s4, s6", {-2, 3}, -1},
          {"s_mul_hi_u32 s2, s4, s6", {-2, 3}, 2},
          {"s_lshl_b32 s2, s4, s6", {1, 33}, 2},
          {"s_ashr_i64 s[2:3], s[4:5], s6", {i64{-256}, 4}, i64{-16}},
          {"s_bfe_i32 s2, s4, s6", {0x0F00, 0x4'0008}, -1},
          {"s_bfe_u64 s[2:3], s[4:5], s6", {0xAB'0000'0000, 0x8'0020}, 0xAB},
          {"s_bfm_b64 s[2:3], s4, s6", {4, 32}, 0xF'0000'0000},
          {"s_brev_b32 s2, s4", {1}, 0x8000'0000},
          {"s_ctz_i32_b32 s2, s4", {0}, -1},
          {"s_cls_i32 s2, s4", {0xFFFF'0000}, 16},
          {"s_wqm_b32 s2, s4", {0x0102}, 0x0F0F},
          {"s_bitreplicate_b64_b32 s[2:3], s4", {0x8000'0001}, 0xC000'0000'0000'0003},
          {"s_pack_hl_b32_b16 s2, s4, s6", {0x1111'2222, 0x3333'4444}, 0x4444'1111},
          {"s_movk_i32 s2, 0x8000", {}, -32768},
          {"s_mov_b64 s[2:3], -1", {}, i64{-1}},
          {"s_mov_b64 s[2:3], 1.0", {}, 1.0},
          {"s_mov_b64 s[2:3], 0x80000000", {}, 0x8000'0000},
          {"s_mov_b32 m0, 2 | s_movrels_b32 s2, s4", {1, 7}, 7},
          {"s_mov_b32 null, 5 | s_mov_b32 s2, null", {}, 0},
          {"s_and_saveexec_b32 s3, s4 | s_mov_b32 s2, exec_lo", {0xF0}, 0xFFFF'FFFF'0000'00F0},
          {"1: s_add_i32 s2, s2, 3 | s_sub_i32 s4, s4, 1 | s_cmp_lg_u32 s4, 0 | s_cbranch_scc1 1b",
           {5},
           15},
          {"s_call_b64 s[8:9], 1f | s_endpgm | 1: s_mov_b32 s2, 9 | s_setpc_b64 s[8:9]", {}, 9},
      });
  expect_results(gfx1201, in_s2,
                 {
                     {"s_mul_u64 s[2:3], s[4:5], s[6:7]", {0x1'0000'0001, 3}, 0x3'0000'0003},
                     {"s_mov_b32 exec_lo, 0 | s_add_f32 s2, s4, s6", {1.5F, 2.0F}, 3.5F},
                     {"s_fmamk_f32 s2, s4, 0x41200000, s6", {2.0F, 1.0F}, 21.0F},
                     {"s_cvt_f16_f32 s2, s4", {-2.0F}, 0xC000},
                     {"v_s_sqrt_f32 s2, s4", {9.0F}, 3.0F},
                 });
}

TEST(ScalarAlu, SetsScc) {
  expect_results(gfx1151, in_scc,
                 {
                     {"s_add_i32 s2, s4, 1", {0x7FFF'FFFF}, 1},
                     {"s_add_i32 s2, s4, 1", {-1}, 0},
                     {"s_add_u32 s2, s4, 1", {-1}, 1},
                     {"s_lshl2_add_u32 s2, s4, 0", {0x4000'0000}, 1},
                     {"s_and_b32 s2, s4, s6", {1, 2}, 0},
                     {"s_cmp_lt_i32 s4, 0", {-1}, 1},
                     {"s_cmp_lt_u32 s4, 0", {-1}, 0},
                     {"s_cmpk_eq_u32 s4, 0xFFFF", {0xFFFF}, 1},
                     {"s_cmp_eq_u32 0, 0 | s_mul_i32 s2, 0, 0", {}, 1},
                     {"s_cmp_nlt_f32 s4, 1.0", {quiet_nan}, 1},
                 });
}

TEST(VectorAlu, ComputesIntegers) {
  for (const Target target : {gfx1100, gfx1201}) {
    expect_results(
        target, in_v2,
        {
            {"v_add_co_u32 v2, vcc_lo, v4, v6 | v_add_co_ci_u32 v3, vcc_lo, v5, v7, vcc_lo",
             {0x1'FFFF'FFFF, 1},
             0x2'0000'0000},
            {"v_sub_co_u32 v2, s20, v4, v6 | v_sub_co_ci_u32 v3, null, v5, v7, s20",
             {0, 1},
             i64{-1}},
            {"v_mad_u64_u32 v[2:3], null, v4, v6, v[8:9]", {-1, -1, 5}, 0xFFFF'FFFE'0000'0006},
            {"v_mad_i64_i32 v[2:3], null, v4, v6, v[8:9]", {-2, 3, 1}, i64{-5}},
            {"v_mul_i32_i24 v2, v4, v6", {0x7FFF'FFFF, 3}, -3},
            {"v_lshlrev_b64 v[2:3], v4, v[6:7]", {97, 3}, 0x6'0000'0000},
            {"v_ashrrev_i32 v2, 4, v4", {-64}, -4},
            {"v_bfe_i32 v2, v4, 4, 4", {0x80}, -8},
            {"v_bfi_b32 v2, v4, v6, v8", {0xFF00, 0x1234, 0x5678}, 0x1278},
            {"v_alignbit_b32 v2, v4, v6, 8", {0x11, 0x2233'4455}, 0x1122'3344},
            {"v_perm_b32 v2, v4, v6, v8", {0x4433'2211, 0x8877'6655, 0x0C09'0700}, 0x00FF'4455},
            {"v_med3_i32 v2, v4, v6, v8", {5, -9, 2}, 2},
            {"v_sad_u8 v2, v4, v6, v8", {0x0105, 0x0401, 10}, 17},
            {"v_dot4_i32_iu8 v2, v4, v6, v8 neg_lo:[1,0,0]", {0x02FF, 0x03FF, 1}, -248},
            {"v_pk_sub_i16 v2, v4, v6", {0x0005'0001, 0x0002'0002}, 0x0003'FFFF},
            {"v_swap_b32 v2, v4 | v_mov_b32 v3, v4", {7}, 7},
            {"s_mov_b32 m0, 2 | v_movrels_b32 v2, v4", {1, 7}, 7},
            // Both halves of a VOPD read before either writes.
            {"v_mov_b32 v2, 1 | v_mov_b32 v3, 2 | v_dual_mov_b32 v2, v3 :: v_dual_mov_b32 v3, v2",
             {},
             0x1'0000'0002},
        });
  }
}

TEST(VectorAlu, ComputesFloats) {
  for (const Target target : {gfx1100, gfx1201}) {
    expect_results(
        target, in_v2,
        {
            {"v_fma_f32 v2, v4, v4, v6", {1 + 0x1p-12F, -(1 + 0x1p-11F)}, 0x1p-24F},
            {"v_fma_f64 v[2:3], v[4:5], v[6:7], 0.5", {1.5, 4.0}, 6.5},
            // A literal is the top half of a double.
            {"v_add_f64 v[2:3], 0x40080000, v[4:5]", {1.0}, 4.0},
            {"v_fmaak_f32 v2, v4, v6, 0x41200000", {2.0F, 3.0F}, 16.0F},
            {"v_mul_dx9_zero_f32 v2, 0, v4", {infinity}, 0.0F},
            {"v_min_f32 v2, v4, v6", {0.0F, -0.0F}, -0.0F},
            {"v_max_f32 v2, v4, v6", {quiet_nan, 2.0F}, 2.0F},
            {"v_rndne_f32 v2, v4", {2.5F}, 2.0F},
            {"v_floor_f32 v2, v4", {-0.5F}, -1.0F},
            {"v_fract_f32 v2, v4", {-0x1p-40F}, 0x3F7F'FFFF},
            {"v_frexp_mant_f32 v2, v4 | v_frexp_exp_i32_f32 v3, v4", {12.0F}, 0x4'3F40'0000},
            {"v_ldexp_f32 v2, v4, v6", {3.0F, -1}, 1.5F},
            {"v_exp_f32 v2, v4", {-2.0F}, 0.25F},
            {"v_log_f32 v2, v4", {0.0F}, -infinity},
            {"v_rsq_f32 v2, v4", {16.0F}, 0.25F},
            {"v_sin_f32 v2, v4", {0.75F}, -1.0F},
            {"v_cos_f32 v2, v4", {0.25F}, 0.0F},
            {"v_cvt_i32_f32 v2, v4", {-1e20F}, 0x8000'0000},
            {"v_cvt_i32_f32 v2, v4", {1e20F}, 0x7FFF'FFFF},
            {"v_cvt_i32_f32 v2, v4", {-2.9F}, -2},
            {"v_cvt_u32_f32 v2, v4", {quiet_nan}, 0},
            {"v_cvt_u32_f32 v2, v4", {-1.0F}, 0},
            {"v_cvt_u32_f32 v2, v4", {3e9F}, 3'000'000'000},
            {"v_cvt_f32_u32 v2, v4", {-1}, 0x1p32F},
            {"v_cvt_f16_f32 v2, v4", {65520.0F}, 0x7C00},
            {"v_cvt_pk_rtz_f16_f32 v2, v4, v6", {65520.0F, 1.0F}, 0x3C00'7BFF},
            {"v_pk_fma_f16 v2, v4, v6, v8", {0x4000'3C00, 0x4200'4200, 0x3C00'3C00}, 0x4700'4400},
            {"v_dot2_f32_f16 v2, v4, v6, v8", {0x4000'3C00, 0x4200'4200, 0.5F}, 9.5F},
            {"v_cmp_class_f32 vcc_lo, v4, v6 | v_cndmask_b32 v2, 0, 1, vcc_lo",
             {denormal, 1 << 7},
             1},
            {"v_cmp_eq_f32 vcc_lo, v4, v6 | v_cndmask_b32 v2, 0, 1, vcc_lo", {0.0F, -0.0F}, 1},
            {"v_cmp_lg_f32 vcc_lo, v4, v6 | v_cndmask_b32 v2, 0, 1, vcc_lo", {quiet_nan, 1.0F}, 0},
        });
  }
}

TEST(VectorAlu, FollowsEachGenerationsRuleForNans) {
  expect_results(gfx1100, in_v2, {{"v_max_f32 v2, v4, 2.0", {signalling_nan}, 0x7FC0'0001}});
  expect_results(gfx1201, in_v2,
                 {
                     {"v_max_num_f32 v2, v4, 2.0", {signalling_nan}, 2.0F},
                     {"v_maximum_f32 v2, v4, 2.0", {quiet_nan}, quiet_nan},
                 });
}

TEST(VectorAlu, ConvertsEightBitFloats) {
  expect_results(gfx1201, in_v2,
                 {
                     {"v_cvt_f32_fp8 v2, v4", {0x7E}, 448.0F},
                     {"v_cvt_f32_bf8_e64 v2, v4 byte_sel:1", {0xC000}, -2.0F},
                     {"v_cvt_f32_bf8_e64 v2, v4 byte_sel:2", {0xC0'0000}, -2.0F},
                     {"v_cvt_pk_fp8_f32 v2, v4, v6", {1.0F, -2.0F}, 0xC038},
                     // These round to nearest whatever MODE says.
                     {"s_round_mode 15 | v_cvt_pk_fp8_f32 v2, v4, v6", {1.1F, 0}, 0x39},
                 });
}

TEST(Modifiers, ChangeSignsAndPickHalves) {
  expect_results(gfx1100, in_v2,
                 {
                     {"v_add_f32 v2, -abs(v4), abs(v6)", {3.0F, -1.0F}, -2.0F},
                     {"v_add_f64 v[2:3], -v[4:5], abs(s[6:7])", {3.0, -1.0}, -2.0},
                     {"v_add_f16 v2, -v4, v6", {0x3C00, 0x4200}, 0x4000},
                     {"v_mov_b32 v2, 0x1234 | v_add_nc_u16 v2, v4, v6 op_sel:[1,0,1]",
                      {0x5'0001, 0x7'0002},
                      0x7'1234},
                     {"v_pk_add_f16 v2, v4, v6 op_sel:[1,0] op_sel_hi:[0,1] neg_hi:[0,1]",
                      {0x4000'3C00, 0x4200'4400},
                      0xC000'4600},
                     {"v_pk_add_u16 v2, v4, 1 op_sel_hi:[1,0]", {0x5'0005}, 0x6'0006},
                     {"v_fma_mix_f32 v2, -v4, v6, v8 op_sel:[1,0,0] op_sel_hi:[1,0,0]",
                      {0x4000'0000, 3.0F, 1.0F},
                      -5.0F},
                     {"v_fma_mixhi_f16 v2, v4, v6, v8", {1.0F, 2.0F, 1.0F}, 0x4200'0000},
                 });
}

TEST(Modifiers, Clamp) {
  const std::string without_dx10_clamp = "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 8, 1), 0 | ";
  expect_results(gfx1100, in_v2,
                 {
                     {"v_add_f32 v2, v4, v4 clamp", {0.75F}, 1.0F},
                     {"v_add_f32 v2, v4, v4 clamp", {-0.75F}, 0.0F},
                     {"v_add_f32 v2, v4, v4 clamp", {quiet_nan}, 0.0F},
                     {without_dx10_clamp + "v_add_f32 v2, v4, v4 clamp", {quiet_nan}, quiet_nan},
                     {"v_pk_mul_f16 v2, v4, v4 clamp", {0x4000'3800}, 0x3C00'3400},
                     {"v_add_nc_u32 v2, v4, 5 clamp", {-2}, -1},
                     {"v_sub_nc_u32 v2, v4, 5 clamp", {2}, 0},
                     {"v_add_nc_i32 v2, v4, -5 clamp", {0x8000'0001}, 0x8000'0000},
                     {"v_pk_add_i16 v2, v4, v4 clamp", {0x7000'9000}, 0x7FFF'8000},
                     {"v_mad_u64_u32 v[2:3], null, v4, v4, v[6:7] clamp", {2, i64{-2}}, i64{-1}},
                 });
}

TEST(Modifiers, ScaleTheResultOnlyWithoutIeeeModeAndDenormals) {
  const std::string not_ieee = "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 9, 1), 0 | ";
  expect_results(
      gfx1100, in_v2,
      {
          {not_ieee + "s_denorm_mode 0 | v_add_f32 v2, v4, v4 mul:4", {1.0F}, 8.0F},
          {not_ieee + "s_denorm_mode 0 | v_add_f32 v2, v4, v4 clamp div:2", {0.75F}, 0.75F},
          {not_ieee + "v_add_f32 v2, v4, v4 mul:4", {1.0F}, 2.0F},
          {"s_denorm_mode 0 | v_add_f32 v2, v4, v4 mul:4", {1.0F}, 2.0F},
      });
}

TEST(Mode, SetsRounding) {
  for (const Target target : {gfx1100, gfx1201}) {
    expect_results(target, in_v2,
                   {
                       {"s_round_mode 0 | v_add_f32 v2, 1.0, v4", {0x1p-30F}, 1.0F},
                       {"s_round_mode 1 | v_add_f32 v2, 1.0, v4", {0x1p-30F}, 0x3F80'0001},
                       {"s_round_mode 2 | v_sub_f32 v2, -1.0, v4", {0x1p-30F}, 0xBF80'0001},
                       {"s_round_mode 3 | v_add_f32 v2, v4, v4", {largest}, largest},
                       {"s_round_mode 3 | v_cvt_f32_u32 v2, v4", {-1}, 0x4F7F'FFFF},
                       // Doubles and halves have a field of their own.
                       {"s_round_mode 1 | v_add_f64 v[2:3], 1.0, v[4:5]", {0x1p-60}, 1.0},
                       {"s_round_mode 4 | v_add_f64 v[2:3], 1.0, v[4:5]", {0x1p-60}, 1 + 0x1p-52},
                       {"s_round_mode 4 | v_add_f16 v2, 1.0, v4", {1}, 0x3C01},
                       {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 23, 1), 1 | v_cvt_f16_f32 v2, v4",
                        {1e9F},
                        0x7BFF},
                   });
  }
}

TEST(Mode, FlushesDenormalsOnEitherSide) {
  expect_results(gfx1100, in_v2,
                 {
                     {"s_denorm_mode 3 | v_mul_f32 v2, 0.5, v4", {smallest_normal}, 0x0040'0000},
                     {"s_denorm_mode 1 | v_mul_f32 v2, -0.5, v4", {smallest_normal}, -0.0F},
                     {"s_denorm_mode 1 | v_mul_f32 v2, 2.0, v4", {0x0040'0000}, smallest_normal},
                     {"s_denorm_mode 2 | v_mul_f32 v2, 2.0, v4", {0x0040'0000}, 0.0F},
                     {"s_denorm_mode 3 | v_add_f16 v2, v4, v4", {1}, 0},
                     {"s_denorm_mode 12 | v_add_f16 v2, v4, v4", {1}, 2},
                     {"s_denorm_mode 0 | v_mov_b32 v2, v4", {denormal}, denormal},
                     {"s_denorm_mode 15 | v_rcp_f32 v2, v4", {denormal}, infinity},
                 });
}

TEST(MathsFlags, RecordWhatActiveLanesDid) {
  using namespace maths;
  for (const Target target : {gfx1100, gfx1201}) {
    expect_results(
        target, in_maths_flags,
        {
            {"v_add_f32 v2, v4, v4", {1.0F}, 0},
            {"v_add_f32 v2, 1.0, v4", {0x1p-30F}, inexact},
            {"v_sub_f32 v2, v4, v4", {infinity}, invalid},
            {"v_add_f32 v2, v4, v4", {quiet_nan}, 0},
            {"v_add_f32 v2, v4, v4", {signalling_nan}, invalid},
            {"v_add_f32 v2, v4, v4", {denormal}, input_denormal},
            {"v_mul_f32 v2, v4, v4", {largest}, overflow | inexact},
            {"v_mul_f32 v2, v4, v4", {smallest_normal}, underflow | inexact},
            {"v_mul_f16 v2, v4, v4", {0x7BFF}, overflow | inexact},
            {"v_rcp_f32 v2, 0", {}, divide_by_zero},
            {"v_rcp_iflag_f32 v2, 0", {}, integer_divide_by_zero},
            {"v_sqrt_f32 v2, -1.0", {}, invalid},
            {"s_mov_b32 exec_lo, 1 | v_mov_b32 v4, 1.0 | v_mul_f32 v2, v4, v4", {largest}, 0},
        });
  }
}

TEST(MathsFlags, StopTheWaveWhenEnabled) {
  Machine machine(gfx1100, "v_add_f32 v2, 1.0, 1.0 | v_rcp_f32 v2, 0 | v_mov_b32 v3, 1");
  machine.wave().mode.maths_traps = maths::divide_by_zero;
  const Stop stop = machine.run();
  EXPECT_EQ(stop.reason, Reason::maths_exception);
  EXPECT_EQ(stop.pc, Machine::code_address + 8);
  EXPECT_EQ(machine.v(3), 0);
}

TEST(MathsFlags, LeaveTheHostsSettingsAlone) {
  Machine machine(gfx1100, "v_add_f32 v2, 1.0, 0x30800000");
  std::fesetround(FE_UPWARD);
  machine.run();
  const int rounding = std::fegetround();
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(rounding, FE_UPWARD);
  EXPECT_EQ(machine.v(2), to_bits(1.0F));
}

// The sequence is the one that LLVM emits for v4 / v6.
TEST(Division, IsCorrectlyRoundedOverTheWholeRange) {
  Machine machine(gfx1100, R"(
    v_div_scale_f32 v1, null, v6, v6, v4
    v_rcp_f32 v3, v1
    v_fma_f32 v5, -v1, v3, 1.0
    v_fmac_f32 v3, v5, v3
    v_div_scale_f32 v5, vcc_lo, v4, v6, v4
    v_mul_f32 v7, v5, v3
    v_fma_f32 v8, -v1, v7, v5
    v_fmac_f32 v7, v8, v3
    v_fma_f32 v1, -v1, v7, v5
    v_div_fmas_f32 v1, v1, v3, v7
    v_div_fixup_f32 v2, v1, v6, v4)");
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    for (const unsigned vgpr : {4U, 6U}) {
      for (u32& value : machine.wave().vgpr[vgpr]) value = static_cast<u32>(random());
    }
    machine.wave().pc = Machine::code_address;
    machine.run(0, 11);
    for (unsigned lane = 0; lane < 32; ++lane) {
      const auto numerator = from_bits<float>(machine.v(4, lane));
      const auto denominator = from_bits<float>(machine.v(6, lane));
      if (std::isnan(numerator / denominator)) continue;
      ASSERT_EQ(machine.v(2, lane), to_bits(numerator / denominator))
          << std::hexfloat << numerator << " / " << denominator;
    }
  }
}

TEST(Halves, RoundToNearestAndTiesToEven) {
  for (u32 pattern = 0; pattern < Layout<Half>::infinity - 1; ++pattern) {
    const double value = from_bits<Half>(pattern);
    const double tie = (value + from_bits<Half>(pattern + 1)) / 2;
    ASSERT_EQ(Half(-value).pattern, pattern | 0x8000);
    ASSERT_EQ(Half(std::nextafter(tie, 0)).pattern, pattern);
    ASSERT_EQ(Half(tie).pattern, pattern + pattern % 2);
  }
}

}  // namespace
}  // namespace sim::shader::test
