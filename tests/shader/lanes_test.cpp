// What depends on more than one lane: EXEC, wave64, DPP, permutes and matrices.
#include <gtest/gtest.h>

#include <random>

#include "shader/cases.hpp"
#include "shader/execute/floats.hpp"

namespace sim::shader::test {
namespace {

TEST(Exec, GuardsVectorResults) {
  expect_lanes(
      gfx1100,
      {
          {"s_mov_b32 exec_lo, 0xAAAAAAAA | v_add_nc_u32 v2, v0, v1",
           [](u32 n) { return n % 2 == 1 ? 100 + 2 * n : untouched; }},
          {"v_cmpx_gt_u32 5, v0 | v_mov_b32 v2, 1", [](u32 n) { return n < 5 ? 1 : untouched; }},
          {"s_mov_b32 exec_lo, 6 | v_cmp_eq_u32 s4, v0, v0 | s_mov_b32 exec_lo, -1 | v_mov_b32 v2, "
           "s4",
           [](u32) { return 6U; }},
          {"s_mov_b32 exec_lo, 0 | v_writelane_b32 v2, 7, 35",
           [](u32 n) { return n == 3 ? 7 : untouched; }},
          {"s_mov_b32 exec_lo, 48 | v_readfirstlane_b32 s4, v1 | s_mov_b32 exec_lo, -1 | v_mov_b32 "
           "v2, s4",
           [](u32) { return 104U; }},
          {"s_mov_b32 vcc_hi, 9 | v_cmp_eq_u32 vcc_lo, v0, v0 | v_mov_b32 v2, vcc_hi",
           [](u32) { return 9U; }},
      });
}

TEST(Wave64, UsesBothHalvesOfEachMask) {
  for (const Target target : {gfx1100_wave64, gfx1201_wave64}) {
    expect_lanes(target,
                 {
                     {"v_mbcnt_lo_u32_b32 v2, -1, 0 | v_mbcnt_hi_u32_b32 v2, -1, v2",
                      [](u32 n) { return n; }},
                     {"s_mov_b32 exec_lo, 0 | v_mov_b32 v2, v1",
                      [](u32 n) { return n < 32 ? untouched : 100 + n; }},
                     {"v_cmp_lt_u32 vcc, 40, v0 | v_cndmask_b32 v2, v0, v1, vcc",
                      [](u32 n) { return n > 40 ? 100 + n : n; }},
                     {"v_add_co_u32 v3, s[4:5], -50, v0 | v_add_co_ci_u32 v2, vcc, 0, 0, s[4:5]",
                      [](u32 n) { return u32{n >= 50}; }},
                     {"v_readlane_b32 s4, v1, 63 | v_mov_b32 v2, s4", [](u32) { return 163U; }},
                     {"v_permlane64_b32 v2, v1", [](u32 n) { return 100 + (n ^ 32); }},
                     {"v_mov_b32 v2, v1 row_mirror row_mask:0x8",
                      [](u32 n) { return n < 48 ? untouched : 100 + (n ^ 15); }},
                 });
  }
}

TEST(Wave64, PermutesAcrossItsHalvesOnlyOnGfx12) {
  const std::string from_lane_33 = "v_mov_b32 v3, 132 | ds_bpermute_b32 v2, v3, v1";
  expect_lanes(gfx1100_wave64, {{from_lane_33, [](u32 n) { return n < 32 ? 101U : 133U; }}});
  expect_lanes(gfx1201_wave64, {{from_lane_33, [](u32) { return 133U; }}});
}

TEST(Wave64, HasNoVopd) {
  const Code code = assemble(gfx1100, {"v_dual_mov_b32 v2, 1 :: v_dual_mov_b32 v3, 2"})[0];
  EXPECT_EQ(Machine(gfx1100_wave64, code).run().reason, Reason::illegal_instruction);
}

TEST(Dpp, ReadsFromAnotherLaneOfTheRow) {
  for (const Target target : {gfx1100, gfx1201}) {
    expect_lanes(
        target,
        {
            {"v_mov_b32 v2, v1 quad_perm:[3,2,1,0]", [](u32 n) { return 100 + (n ^ 3); }},
            {"v_mov_b32 v2, v1 row_shl:1",
             [](u32 n) { return n % 16 == 15 ? untouched : 101 + n; }},
            {"v_mov_b32 v2, v1 row_shr:2 bound_ctrl:1",
             [](u32 n) { return n % 16 < 2 ? 0 : 98 + n; }},
            {"v_mov_b32 v2, v1 row_ror:1", [](u32 n) { return n % 16 == 0 ? 115 + n : 99 + n; }},
            {"v_mov_b32 v2, v1 row_half_mirror", [](u32 n) { return 100 + (n ^ 7); }},
            {"v_mov_b32 v2, v1 row_share:5", [](u32 n) { return 105 + (n & 16); }},
            {"v_mov_b32 v2, v1 row_xmask:9 bank_mask:0x1",
             [](u32 n) { return n % 16 < 4 ? 100 + (n ^ 9) : untouched; }},
            {"v_mov_b32 v2, v1 dpp8:[1,2,3,4,5,6,7,0]",
             [](u32 n) { return n % 8 == 7 ? 93 + n : 101 + n; }},
            {"v_add3_u32_e64_dpp v2, v1, v0, v0 row_xmask:1",
             [](u32 n) { return 100 + (n ^ 1) + 2 * n; }},
            {"s_mov_b32 exec_lo, 1 | v_mov_b32 v2, v1 row_shl:1", [](u32) { return untouched; }},
            {"s_mov_b32 exec_lo, 1 | v_mov_b32 v2, v1 row_shl:1 fi:1",
             [](u32 n) { return n == 0 ? 101 : untouched; }},
            {"v_cvt_f32_u32 v3, v0 | v_add_f32 v2, -v3, v3 row_xmask:1",
             [](u32 n) { return to_bits(n % 2 == 0 ? -1.0F : 1.0F); }},
        });
  }
}

TEST(Permutes, MoveValuesBetweenLanes) {
  const std::string reversed = "s_mov_b32 s4, 0x89ABCDEF | s_mov_b32 s5, 0x01234567 | ";
  const std::string next_lane = "v_lshl_add_u32 v3, v0, 2, 4 | ";
  expect_lanes(
      gfx1201,
      {
          {reversed + "v_permlane16_b32 v2, v1, s4, s5", [](u32 n) { return 100 + (n ^ 15); }},
          {reversed + "v_permlanex16_b32 v2, v1, s4, s5", [](u32 n) { return 100 + (n ^ 31); }},
          {"v_xor_b32 v3, 2, v0 | v_permlane16_var_b32 v2, v1, v3",
           [](u32 n) { return 100 + (n ^ 2); }},
          {next_lane + "ds_bpermute_b32 v2, v3, v1", [](u32 n) { return 100 + (n + 1) % 32; }},
          {next_lane + "ds_permute_b32 v2, v3, v1", [](u32 n) { return 100 + (n + 31) % 32; }},
          {"ds_swizzle_b32 v2, v1 offset:swizzle(SWAP,16)", [](u32 n) { return 100 + (n ^ 16); }},
          {"ds_swizzle_b32 v2, v1 offset:swizzle(BROADCAST,8,3)",
           [](u32 n) { return 103 + n / 8 * 8; }},
          {"ds_swizzle_b32 v2, v1 offset:swizzle(QUAD_PERM,1,0,3,2)",
           [](u32 n) { return 100 + (n ^ 1); }},
      });
}

using Tile = std::array<std::array<int, 16>, 16>;

Tile random_tile(std::mt19937& random) {
  Tile tile;
  for (auto& row : tile) {
    for (int& element : row) element = static_cast<int>(random() % 15) - 7;
  }
  return tile;
}

struct Wmma {
  Target target;
  std::string program;  // A is in v8 and on, B in v16, and the sum in v24.
  unsigned factor_bits;
  u32 (*factor)(int);
  u32 (*sum)(int);
};

// gfx11 gives each lane a whole row of A and column of B. On gfx12 the groups of 16 lanes share
// them out, and the product is the same in whichever order that is done.
void place_factor(Machine& machine, const Wmma& wmma, unsigned vgpr, const Tile& lines) {
  const unsigned per_lane = wmma.target.is_gfx12() ? 256 / wmma.target.lanes : 16;
  for (unsigned lane = 0; lane < wmma.target.lanes; ++lane) {
    for (unsigned i = 0; i < per_lane; ++i) {
      const int element = lines[lane % 16][(lane / 16 * per_lane + i) % 16];
      const unsigned bit = i * wmma.factor_bits;
      machine.wave().vgpr[vgpr + bit / 32][lane] |= wmma.factor(element) << bit % 32;
    }
  }
}

unsigned row_of_sum(Target target, unsigned vgpr, unsigned lane) {
  if (!target.is_gfx12()) return vgpr * (target.lanes / 16) + lane / 16;
  return lane / 16 % 2 * 8 + lane / 32 * 4 + vgpr;
}

void expect_product(const Wmma& wmma) {
  std::mt19937 random(2);
  const Tile rows = random_tile(random);
  const Tile columns = random_tile(random);
  const Tile addend = random_tile(random);
  const Target target = wmma.target;
  const unsigned sums_per_lane = 256 / target.lanes;
  for_each_program(target, {wmma.program}, [&](size_t, Machine& machine) {
    place_factor(machine, wmma, 8, rows);
    place_factor(machine, wmma, 16, columns);
    for (unsigned lane = 0; lane < target.lanes; ++lane) {
      for (unsigned i = 0; i < sums_per_lane; ++i) {
        machine.wave().vgpr[24 + i][lane] =
            wmma.sum(addend[row_of_sum(target, i, lane)][lane % 16]);
      }
    }
    ASSERT_EQ(machine.run().reason, Reason::ended);
    for (unsigned lane = 0; lane < target.lanes; ++lane) {
      for (unsigned i = 0; i < sums_per_lane; ++i) {
        const unsigned row = row_of_sum(target, i, lane);
        int sum = addend[row][lane % 16];
        for (unsigned k = 0; k < 16; ++k) sum += rows[row][k] * columns[lane % 16][k];
        ASSERT_EQ(machine.v(24 + i, lane), wmma.sum(sum)) << "row " << row << ", lane " << lane;
      }
    }
  });
}

u32 as_f32(int value) { return to_bits(static_cast<float>(value)); }
u32 as_f16(int value) { return Half(value).pattern; }
u32 as_bf16(int value) { return as_f32(value) >> 16; }
u32 as_fp8(int value) { return Fp8(value).pattern; }
u32 as_i32(int value) { return static_cast<u32>(value); }
u32 as_i8(int value) { return as_i32(value) & 0xFF; }
u32 as_i4(int value) { return as_i32(value) & 0xF; }

TEST(Wmma, MultipliesTilesInEachLayout) {
  const std::string is_signed = " neg_lo:[1,1,0]";
  const std::vector<Wmma> cases{
      {gfx1100, "v_wmma_f32_16x16x16_f16 v[24:31], v[8:15], v[16:23], v[24:31]", 16, as_f16,
       as_f32},
      {gfx1100, "v_wmma_f16_16x16x16_f16 v[24:31], v[8:15], v[16:23], v[24:31]", 16, as_f16,
       as_f16},
      {gfx1100, "v_wmma_i32_16x16x16_iu4 v[24:31], v[8:9], v[16:17], v[24:31]" + is_signed, 4,
       as_i4, as_i32},
      {gfx1100_wave64, "v_wmma_f32_16x16x16_bf16 v[24:27], v[8:15], v[16:23], v[24:27]", 16,
       as_bf16, as_f32},
      {gfx1201, "v_wmma_f32_16x16x16_f16 v[24:31], v[8:11], v[16:19], v[24:31]", 16, as_f16,
       as_f32},
      {gfx1201, "v_wmma_f32_16x16x16_fp8_fp8 v[24:31], v[8:9], v[16:17], v[24:31]", 8, as_fp8,
       as_f32},
      {gfx1201_wave64, "v_wmma_i32_16x16x16_iu8 v[24:27], v8, v16, v[24:27]" + is_signed, 8, as_i8,
       as_i32},
  };
  for (const Wmma& wmma : cases) expect_product(wmma);
}

// A is all ones, and each four of B's rows are 1, 2, 4 and 0.5; so the sum shows which two of the
// four the indices picked.
TEST(Wmma, SparseIndicesPickColumns) {
  const std::string program = R"(
    .irp n, 8, 9, 10, 11
      v_mov_b32 v\n, 0x3C003C00
    .endr
    .irp n, 16, 18, 20, 22
      v_mov_b32 v\n, 0x40003C00
    .endr
    .irp n, 17, 19, 21, 23
      v_mov_b32 v\n, 0x38004400
    .endr
    v_swmmac_f32_16x16x32_f16 v[24:31], v[8:11], v[16:23], v4
    v_mov_b32 v2, v31)";
  expect_results(gfx1201, in_v2,
                 {{program, {0x4444}, 8 * (1 + 2.0F)}, {program, {0xEEEE}, 8 * (4 + 0.5F)}});
}

}  // namespace
}  // namespace sim::shader::test
