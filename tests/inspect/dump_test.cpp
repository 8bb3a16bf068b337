#include <gmock/gmock.h>

#include "reading.hpp"

namespace barewave::inspect {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

TEST(Runtime, ExplainsEachWording) {
  EXPECT_THAT(
      summaries(fixture("runtime-errors.txt")),
      ElementsAre("cause: The GPU faulted on page 0x0.",
                  "cause: A queue stopped because a wave met an illegal instruction.",
                  "cause: A queue stopped because the GPU met a packet that it does not support.",
                  "cause: The GPU was reset under this process, after a hang.",
                  "cause: The runtime reported HSA_STATUS_ERROR_OUT_OF_RESOURCES (0x1008)."));
  EXPECT_THAT(report(fixture("runtime-errors.txt")), HasSubstr("queue 0x7f0000200000"));
  EXPECT_THAT(
      report("Memory Fault Error [host: h, GPU index: 0, faulting addr: 0x4000, kernel: f]"),
      StartsWith("Kernel f faulted on page 0x4000."));
  EXPECT_THAT(report("0x1016"), HasSubstr("HSA_STATUS_ERROR_EXCEPTION"));
}

TEST(Runtime, YieldsToTheKernelsAccount) {
  EXPECT_THAT(report(fixture("runtime-errors.txt") + fixture("page-fault-then-reset.txt")),
              StartsWith("In train.py"));
}

TEST(Runtime, ReadsHipsPacketDump) {
  EXPECT_EQ(
      report(fixture("hip-packet.txt")),
      "A dispatch of saxpy(float*, float), 4096 x 2 x 1 work-items in groups of 256 x 1 x 1.\n"
      "  KERNEL_DISPATCH, header 0xb02: barrier, acquire agent, release agent\n"
      "  kernel_obj 0x7f0000000500, kernarg_address 0x7f0000300000, completion_signal 0x0\n"
      "  private_seg_size 0, group_seg_size 512, rptr 7, wptr 10, 3 packets unread\n");
}

TEST(DebugAgent, NamesThePlaceAndGroupsLikeWaves) {
  const auto dump = fixture("debug-agent.txt");
  EXPECT_THAT(summaries(dump), ElementsAre("cause: A wave stopped on a memory violation in "
                                           "scale(float*), at /home/user/scale.hip:12."));
  EXPECT_THAT(report(dump), AllOf(HasSubstr("2 times"), HasSubstr("(scale+32): s_wait_loadcnt"),
                                  HasSubstr("4 lanes active"), HasSubstr("MEMVIOL")));
  EXPECT_THAT(diagnose(dump).notes, IsEmpty());
}

TEST(Queues, PendingPacketsAreCountedModuloTheRing) {
  EXPECT_THAT(summaries(fixture("umr-queues.txt")),
              ElementsAre(HasSubstr("4 packets (0x40 dwords) unread; every other queue is empty"),
                          "state: The AQL queue at ME 1, pipe 1, queue 2 (VMID 8) has 4 packets "
                          "(0x40 dwords) unread.",
                          "state: The MES scheduler's queue at ME 3, pipe 0, queue 0 is empty."));
}

TEST(Queues, DebugfsSlotsAreJoinedWithTheirProcesses) {
  EXPECT_THAT(summaries(fixture("debugfs.txt")),
              ElementsAre(HasSubstr("every other queue is empty"),
                          "state: The PM4 queue of pid 501 at ME 1, pipe 0, queue 2 (VMID 9) has "
                          "0x30 dwords unread.",
                          "state: The PM4 queue of pid 502 (VMID 9) is empty."));
}

TEST(Queues, ACoreDumpWithNoFaultReportsNone) {
  const auto dump = fixture("core-dump.txt");
  EXPECT_THAT(summaries(dump), ElementsAre("state: The queue at ME 1, pipe 1, queue 0 (VMID 8) has "
                                           "0x8 dwords unread."));
  EXPECT_THAT(report(dump), HasSubstr("error: PQ_UTCL1_ERROR"));
}

TEST(Waves, ARealTrapIsACauseAndTheFillerIsNot) {
  const auto dump = fixture("umr-waves.txt");
  EXPECT_THAT(summaries(dump),
              ElementsAre("cause: Wave se1.sa1.wgp2.simd3.wave4 met an illegal instruction and is "
                          "halted at pc 0x7f0000001100.",
                          "state: There are 2 waves: 1 halted, 1 trapped, 1 partly unreadable.",
                          HasSubstr("se0.sa0.wgp0.simd0.wave0 is partly unreadable")));
  EXPECT_THAT(report(dump), HasSubstr("ME 1, pipe 1, queue 3, VMID 8; 8 of 32 lanes; 24 VGPRs, "
                                      "1024 bytes of LDS"));
}

TEST(Waves, OlderUmrLayoutsAreRead) {
  EXPECT_THAT(
      summaries(fixture("umr-waves-old.txt")),
      ElementsAre(HasSubstr("2 waves: 1 halted"),
                  "state: Wave se1.sh0.cu5.simd2.wave3 waits at a barrier at pc 0x7f0000002000.",
                  "state: Wave se0.sh0.cu1.simd0.wave2 is halted at pc 0x7f0000003000."));
}

TEST(Registers, DescribeTheLastDispatch) {
  EXPECT_THAT(
      report(fixture("umr-registers.txt")),
      AllOf(StartsWith("The last dispatch was 16 x 2 x 1 workgroups of 64 x 1 x 1, in wave64."),
            HasSubstr("program at 0x7f0000001200"), HasSubstr("DYNAMIC_VGPR"),
            Not(HasSubstr("--gpu"))));
}

TEST(Registers, AnAssumedFamilyIsStatedAndCanBeChosen) {
  const auto* line = "on my gfx1201, COMPUTE_PGM_RSRC2 = 0x40";
  EXPECT_THAT(report(line),
              AllOf(HasSubstr("TRAP_PRESENT"), HasSubstr("as on gfx11"), HasSubstr("--gpu")));
  EXPECT_THAT(report(line, {.family = Family::gfx12}),
              AllOf(HasSubstr("DYNAMIC_VGPR"), Not(HasSubstr("--gpu"))));
}

TEST(UmrStreams, AreReadFromTheirRawValues) {
  const auto found = diagnose(fixture("umr-ring.txt")).findings;
  ASSERT_EQ(found.size(), 3U);
  EXPECT_EQ(found[0].summary, "The shader at 0x7f0000001000 loops for ever.");
  EXPECT_EQ(found[1].packets.at(0).find("event_type"), 7U);
  EXPECT_EQ(found[1].packets.at(1).problem, "cut short: 2 dwords missing");
  EXPECT_EQ(found[2].packets.at(0).find("dep_signal0"), 0x7f0000700040U);
  EXPECT_THAT(
      report("navi10.gfx.ring[  8] == 0xc0004600 ...\nnavi10.gfx.ring[  9] == 0x00000407 ..."),
      HasSubstr("CS_PARTIAL_FLUSH"));
}

TEST(UmrStreams, ALoopThatCanEndIsNotCalledEndless) {
  EXPECT_THAT(report(fixture("umr-registers.txt") +
                     "pgm[0@0x1000 + 0x0 ] = 0x8b6a007e s_and_b32 vcc_lo, exec_lo, s0\n"
                     "pgm[0@0x1000 + 0x4 ] = 0xbfa4fffe s_cbranch_vccnz 65534\n"),
              Not(HasSubstr("for ever")));
}

}  // namespace
}  // namespace barewave::inspect
