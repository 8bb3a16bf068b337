// LDS, global, scratch, flat, buffer and scalar memory instructions.
#include <gtest/gtest.h>

#include "shader/cases.hpp"

namespace sim::shader::test {
namespace {

// v3 is the byte offset of each lane's own word.
std::string by_lane(const std::string& program) { return "v_lshlrev_b32 v3, 2, v0 | " + program; }

TEST(Lds, LoadsAndStores) {
  for (const Target target : {gfx1100, gfx1201_wave64}) {
    expect_lanes(
        target,
        {
            {by_lane("ds_load_b32 v2, v3 offset:8"), [](u32 n) { return 2002 + n; }},
            {by_lane("ds_load_2addr_b32 v[1:2], v3 offset0:1 offset1:5"),
             [](u32 n) { return 2005 + n; }},
            {by_lane("ds_load_2addr_stride64_b32 v[1:2], v3 offset1:2"),
             [](u32 n) { return 2128 + n; }},
            {"v_lshlrev_b32 v8, 4, v0 | ds_load_b128 v[0:3], v8",
             [](u32 n) { return 2002 + 4 * n; }},
            {by_lane("ds_store_b32 v3, v1 | v_xor_b32 v3, 4, v3 | ds_load_b32 v2, v3"),
             [](u32 n) { return 100 + (n ^ 1); }},
            {"v_not_b32 v4, v0 | ds_store_b8 v0, v4 | ds_load_i8 v2, v0", [](u32 n) { return ~n; }},
            {by_lane("ds_load_u16_d16_hi v2, v3"),
             [](u32 n) { return (2000 + n) << 16 | (untouched & 0xFFFF); }},
            {"s_mov_b32 m0, 16 | ds_load_addtid_b32 v2", [](u32 n) { return 2004 + n; }},
            // The workgroup has 1024 bytes.
            {by_lane("ds_store_b32 v3, v1 offset:1016 | ds_load_b32 v2, v3 offset:1016"),
             [](u32 n) { return n < 2 ? 100 + n : 0; }},
        });
  }
}

TEST(Lds, AppliesAtomicsLaneByLane) {
  expect_lanes(
      gfx1100,
      {
          {"v_mov_b32 v4, 3 | ds_add_rtn_u32 v2, v3, v4", [](u32 n) { return 2000 + 3 * n; }},
          {"ds_min_u32 v3, v1 | ds_load_b32 v2, v3", [](u32) { return 100U; }},
          {"ds_storexchg_rtn_b32 v2, v3, v1", [](u32 n) { return n == 0 ? 2000 : 99 + n; }},
          {"v_mov_b32 v4, 2 | ds_inc_rtn_u32 v2, v3, v4",
           [](u32 n) { return n == 0 ? 2000 : (n - 1) % 3; }},
          {by_lane("v_mov_b32 v4, 2005 | ds_cmpstore_b32 v3, v1, v4 | ds_load_b32 v2, v3"),
           [](u32 n) { return n == 5 ? 105 : 2000 + n; }},
          {"ds_append v4 | ds_load_b32 v2, v3", [](u32) { return 2032U; }},
      });
}

TEST(Global, LoadsAndStores) {
  for (const Target target : {gfx1100, gfx1201, gfx1201_wave64}) {
    expect_lanes(
        target,
        {
            {by_lane("global_load_b32 v2, v3, s[0:1] offset:12"), [](u32 n) { return 1003 + n; }},
            {"v_lshl_add_u32 v4, v0, 3, 8 | v_mov_b32 v5, s1 | global_load_b32 v2, v[4:5], off "
             "offset:-4",
             [](u32 n) { return 1001 + 2 * n; }},
            {"v_and_b32 v3, 12, v0 | global_load_b32 v2, v3, s[0:1]",
             [](u32 n) { return 1000 + n % 16 / 4; }},
            {"v_and_b32 v8, 24, v0 | global_load_b96 v[0:2], v8, s[0:1]",
             [](u32 n) { return 1002 + (n & 24) / 4; }},
            {by_lane(
                 "s_mov_b32 exec_lo, 5 | s_mov_b32 exec_hi, 0 | global_load_b32 v2, v3, s[0:1]"),
             [](u32 n) { return n == 0 || n == 2 ? 1000 + n : untouched; }},
            {by_lane("global_store_b8 v3, v0, s[0:1] offset:3 | global_load_b32 v2, v3, s[0:1]"),
             [](u32 n) { return n << 24 | (1000 + n); }},
            {by_lane("global_load_d16_b16 v2, v3, s[0:1]"),
             [](u32 n) { return (untouched & ~0xFFFFU) | (1000 + n); }},
            {"global_load_addtid_b32 v2, s[0:1] offset:4", [](u32 n) { return 1001 + n; }},
            {by_lane("v_mov_b32 v4, 7 | v_mov_b32 v5, 1004 | global_atomic_cmpswap_b32 v3, v[4:5], "
                     "s[0:1] | global_load_b32 v2, v3, s[0:1]"),
             [](u32 n) { return n == 4 ? 7 : 1000 + n; }},
        });
  }
}

TEST(Global, AtomicsReturnTheOldValueWhenAsked) {
  const std::string add = "v_mov_b32 v4, 2 | global_atomic_add_u32 v2, v3, v4, s[0:1] ";
  const auto running_sum = [](u32 n) { return 1000 + 2 * n; };
  expect_lanes(gfx1100, {{add + "glc", running_sum}});
  expect_lanes(gfx1201, {{add + "th:TH_ATOMIC_RETURN", running_sum}});
}

// Half h of memory's word n is 1000 + n if h is the low one, and otherwise zero.
TEST(Global, MergesNeighbouringLanesAndPassesOnThePolicy) {
  Machine older(gfx1100, by_lane("global_load_b32 v2, v3, s[0:1] glc slc"));
  older.run();
  EXPECT_EQ(older.last_transfer_count, 1);
  EXPECT_EQ(older.last_policy.scope, Scope::device);
  EXPECT_TRUE(older.last_policy.slc);

  Machine newer(gfx1201,
                "global_store_b32 v3, v0, s[0:1] scope:SCOPE_SYS | global_wb scope:SCOPE_DEV");
  newer.run();
  EXPECT_EQ(newer.memory[0], 31);
  EXPECT_EQ(newer.last_policy.scope, Scope::system);
  EXPECT_EQ(newer.cache_operations.at(0), std::pair(CacheOperation::write_back, Scope::device));
}

TEST(Global, StopsAtBadAddresses) {
  const std::vector reasons{Reason::vm_fault, Reason::memory_violation, Reason::aperture_violation};
  for_each_program(
      gfx1100,
      {"global_load_b32 v2, v[4:5], off", "global_atomic_add_u32 v3, v4, s[0:1] offset:2",
       "v_mov_b32 v5, 0x40000000 | global_store_b32 v[4:5], v0, off"},
      [&](size_t index, Machine& machine) {
        EXPECT_EQ(machine.run().reason, reasons[index]);
        EXPECT_EQ(machine.wave().exceptions.memory_violation, reasons[index] != Reason::vm_fault);
      });
}

TEST(Scratch, InterleavesTheLanes) {
  for (const Target target : {gfx1100, gfx1201_wave64}) {
    Machine machine(target, "v_mov_b32 v1, 7 | scratch_store_b64 off, v[0:1], off offset:8");
    machine.run();
    const u32* scratch = &machine.memory[Machine::scratch_offset / 4];
    EXPECT_EQ(scratch[2 * target.lanes + 5], 5);
    EXPECT_EQ(scratch[3 * target.lanes + 5], 7);
  }
  expect_lanes(gfx1100, {
                            {"s_mov_b32 s4, 4 | v_and_b32 v3, 7, v0 | scratch_store_b32 v3, v1, s4 "
                             "| scratch_load_b32 v2, v3, off offset:4",
                             [](u32 n) { return 100 + n; }},
                        });
}

TEST(Flat, SendsEachLaneToItsAperture) {
  const std::string odd_lanes_in =
      "v_and_b32 v4, 1, v0 | v_cmp_eq_u32 vcc_lo, 1, v4 | s_mov_b64 s[4:5], ";
  const std::string load =
      " | v_mov_b32 v4, s1 | v_cndmask_b32 v4, v4, s5, vcc_lo | flat_load_b32 v2, v[3:4] offset:4";
  expect_lanes(gfx1100, {
                            {odd_lanes_in + "src_shared_base" + load,
                             [](u32 n) { return n % 2 == 1 ? 2001U : 1001U; }},
                            {"scratch_store_b32 off, v1, off offset:4 | " + odd_lanes_in +
                                 "src_private_base" + load,
                             [](u32 n) { return n % 2 == 1 ? 100 + n : 1001; }},
                        });
}

// s[0:3] describe 40 raw bytes, or 10 records of 8 bytes.
std::string raw(const std::string& program) {
  return "s_mov_b32 s2, 40 | s_mov_b32 s3, 0x30016FAC | " + by_lane(program);
}
std::string records(const std::string& program) {
  return "s_or_b32 s1, s1, 0x80000 | s_mov_b32 s2, 10 | s_mov_b32 s3, 0x00016FAC | " + program;
}

TEST(Buffer, ChecksItsRange) {
  for (const Target target : {gfx1100, gfx1201}) {
    expect_lanes(
        target,
        {
            {raw("buffer_load_b32 v2, v3, s[0:3], null offen offset:4"),
             [](u32 n) { return n < 9 ? 1001 + n : 0; }},
            {raw("buffer_store_b32 v1, v3, s[0:3], null offen | global_load_b32 v2, v3, s[0:1]"),
             [](u32 n) { return n < 10 ? 100 + n : 1000 + n; }},
            {raw("buffer_atomic_add_u32 v0, v3, s[0:3], null offen | global_load_b32 v2, v3, "
                 "s[0:1]"),
             [](u32 n) { return n < 10 ? 1000 + 2 * n : 1000 + n; }},
            {records("buffer_load_b32 v2, v0, s[0:3], null idxen offset:4"),
             [](u32 n) { return n < 10 ? 1001 + 2 * n : 0; }},
        });
  }
}

TEST(Buffer, ConvertsFormats) {
  const auto load = [](const std::string& format) {
    return raw(
        "buffer_store_b32 v4, off, s[0:3], 0 | tbuffer_load_format_xy v[2:3], off, s[0:3], 0 "
        "format:[BUF_FMT_" +
        format + "]");
  };
  expect_results(
      gfx1100, in_v2,
      {
          {load("8_8_UNORM"), {0x00FF}, 1.0F},
          {load("8_8_SNORM"), {0x0080}, -1.0F},
          {load("8_8_SINT"), {0x02FF}, 0x2'FFFF'FFFF},
          {load("16_16_FLOAT"), {0xC000}, -2.0F},
          {load("2_10_10_10_UINT"), {5 << 10 | 3}, 0x5'0000'0003},
          {load("10_11_11_FLOAT"), {15 << 6}, 1.0F},
          {raw("tbuffer_store_format_xy v[4:5], off, s[0:3], 0 format:[BUF_FMT_8_8_UINT] | "
               "v_mov_b32 v3, 0 | buffer_load_b32 v2, off, s[0:3], 0"),
           {0x7'0000'0300},
           0x07FF},
      });
}

TEST(ScalarMemory, Loads) {
  const std::string show_s5 = " | s_waitcnt 0 | v_mov_b32 v2, s5";
  expect_lanes(gfx1100,
               {
                   {"s_mov_b32 s8, 16 | s_load_b128 s[4:7], s[0:1], s8 offset:-4" + show_s5,
                    [](u32) { return 1004U; }},
                   {"s_load_b32 s5, s[0:1], 7" + show_s5, [](u32) { return 1001U; }},
                   {raw("s_mov_b32 s5, 1 | s_buffer_load_b64 s[4:5], s[0:3], 36" + show_s5),
                    [](u32) { return 0U; }},
               });
  expect_lanes(gfx1201, {{"s_load_i8 s5, s[0:1], 4" + show_s5, [](u32) { return ~0xFFU | 1001; }}});
}

}  // namespace
}  // namespace sim::shader::test
