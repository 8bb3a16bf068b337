// The PM4 and AQL packet processors.
#include "rig/machines.hpp"

namespace rig {
namespace {

class Pm4 : public testing::Test {
 protected:
  Rig rig{"gfx1100"};
  Queue queue{rig, QueueFormat::pm4};
  Buffer words = rig.allocate(4096);
};

TEST_F(Pm4, TheReadPointerRunsAheadOfAWaitAndWraps) {
  Stream nops;
  nops.dwords.assign(3000, 0xFFFF1002);
  queue.submit(nops);
  queue.submit(nops);
  queue.submit(Stream().wait(words.address, 1).write(words.address + 4, 9));
  ASSERT_TRUE(eventually([&] { return queue.control.load(0x80 / 4) == 6012 - 4096; }));
  EXPECT_EQ(words.load(1), 0U);
  words.store(0, 1U);
  EXPECT_TRUE(eventually([&] { return words.load(1) == 9; }));
}

TEST_F(Pm4, OnlyAWaitHoldsTheQueue) {
  queue.submit(
      queue.dispatch({rig.kernel("spin"), rig.arguments({words.address, words.address + 4})})
          .release(words.address + 8, 1)
          .acquire(gcr::all)
          .write(words.address + 12, 1)
          .partial_flush()
          .write(words.address + 16, 1));
  ASSERT_TRUE(eventually([&] { return words.load(0) == 1 && words.load(3) == 1; }));
  EXPECT_FALSE(eventually([&] { return words.load(2) != 0 || words.load(4) != 0; }, a_while));
  words.store(1, 1U);
  EXPECT_TRUE(eventually([&] { return words.load(2) == 1 && words.load(4) == 1; }));
}

TEST_F(Pm4, AWaitComparesOnly32Bits) {
  words.at<u64>() = u64{1} << 32;
  queue.submit(Stream().wait(words.address, 1));
  EXPECT_FALSE(queue.finish(a_while));
}

TEST_F(Pm4, AWaitOf64BitsComparesThemAll) {
  words.at<u64>() = u64{1} << 32;
  queue.submit(Stream().packet(
      0x93, {0x15, low_half(words.address), high_half(words.address), 5, 0, ~0U, ~0U, 4}));
  EXPECT_TRUE(queue.finish());
}

TEST_F(Pm4, FollowsAChainOfIndirectBuffersBackToTheRing) {
  const Stream second = Stream().write(words.address + 4, 2).in_buffer(rig, 1 << 23 | 1 << 20);
  queue.submit(
      Stream().write(words.address, 1).append(second).in_buffer(rig).write(words.address + 8, 3));
  ASSERT_TRUE(queue.finish());
  EXPECT_EQ((std::array{words.at(0), words.at(1), words.at(2)}), (std::array{1U, 2U, 3U}));
}

TEST_F(Pm4, FetchesAnIndirectBufferLate) {
  const Buffer buffer = rig.allocate(4096);
  const Stream stream = Stream().wait(words.address, 1).write(words.address + 4, 1);
  std::ranges::copy(stream.dwords, &buffer.at());
  queue.submit(Stream().call(buffer.address, low_half(stream.dwords.size())));
  ASSERT_TRUE(eventually([&] { return queue.control.load(0x80 / 4) == 4; }));
  buffer.at(stream.dwords.size() - 1) = 2;
  words.store(0, 1U);
  ASSERT_TRUE(queue.finish());
  EXPECT_EQ(words.at(1), 2U);
}

TEST_F(Pm4, AReleaseInterruptsWithItsContextAfterItsWrite) {
  queue.submit(Stream().release(words.address, 77, event::write_back, true));
  EXPECT_EQ(rig.wait_for(Source::end_of_pipe).context0, 77U);
  EXPECT_EQ(words.load(), 77U);
}

TEST_F(Pm4, ReadsTheClockInBothWays) {
  const u32 high = high_half(words.address);
  const u64 before = sim::Gpu::clock();
  queue.submit(
      Stream()
          .packet(0x40, {0x110509, 0, 0, low_half(words.address), high})
          .packet(0x49, {event::plain, 3U << 29, low_half(words.address + 8), high, 0, 0, 0}));
  ASSERT_TRUE(queue.finish());
  EXPECT_LE(before, words.at<u64>(0));
  EXPECT_LE(words.at<u64>(0), words.at<u64>(1));
  EXPECT_LE(words.at<u64>(1), sim::Gpu::clock());
}

TEST_F(Pm4, FillsCopiesAndAdds) {
  const u32 low = low_half(words.address);
  const u32 high = high_half(words.address);
  queue.submit(Stream()
                   .packet(0x50, {2U << 29, 5, 0, low, high, 8})
                   .packet(0x50, {0, low, high, low + 64, high, 8})
                   .packet(0x1E, {15, low + 68, high, 10, 0, 0, 0, 0}));
  ASSERT_TRUE(queue.finish());
  EXPECT_EQ((std::array{words.at(16), words.at(17), words.at(18)}), (std::array{5U, 15U, 0U}));
}

TEST_F(Pm4, TakesMinimaMaximaAndBitwiseAtomicsOfBothWidths) {
  constexpr u32 signed_min = 17;
  constexpr u32 wide = 32;
  constexpr u64 before = 0x0000'0001'8000'000C;   // Negative only as a dword.
  constexpr u64 operand = 0xFFFF'FFFF'0000'000A;  // Negative only as a qword.
  constexpr std::array<u32, 7> dwords{0x8000'000C, 0xA,         0xA,        0x8000'000C,
                                      8,           0x8000'000E, 0x8000'0006};
  constexpr std::array<u64, 7> qwords{operand,
                                      before,
                                      before,
                                      operand,
                                      0x1'0000'0008,
                                      0xFFFF'FFFF'8000'000E,
                                      0xFFFF'FFFE'8000'0006};
  const Buffer vram = rig.allocate(4096, Kind::cached);
  std::fill_n(&vram.at<u64>(), 14, before);
  for (u32 index = 0; index < 14; ++index) {
    const u64 address = vram.address + 8 * index;
    queue.submit(Stream().packet(
        0x1E, {signed_min + index / 2 + index % 2 * wide, low_half(address), high_half(address),
               low_half(operand), high_half(operand), 0, 0, 0}));
  }
  ASSERT_TRUE(queue.finish());
  for (std::size_t index = 0; index < 7; ++index) {
    EXPECT_EQ(vram.at<u64>(2 * index), sim::from_halves(dwords[index], 1)) << index;
    EXPECT_EQ(vram.at<u64>(2 * index + 1), qwords[index]) << index;
  }
}

TEST_F(Pm4, CountsGroupsFromStartWithAPartialLastOne) {
  const Launch launch{rig.kernel("fill"), rig.arguments({words.address, 1})};
  queue.submit(
      queue.registers(launch).set_sh(0x204, {1, 0, 0, 64 | 10 << 16}).dispatch({3, 1, 1}, 0x8003));
  ASSERT_TRUE(queue.finish());
  for (u32 index = 0; index < 256; ++index)
    ASSERT_EQ(words.at(index), index >= 64 && index < 138 ? 1U : 0U) << index;
}

TEST_F(Pm4, TakesTheGridOfAnIndirectDispatchFromMemory) {
  const Buffer grid = rig.allocate(12);
  std::ranges::copy(Sizes{2, 1, 1}, &grid.at());
  queue.submit(queue.registers({rig.kernel("fill"), rig.arguments({words.address, 1})})
                   .packet(0x16, {low_half(grid.address), high_half(grid.address), 0x8005}));
  ASSERT_TRUE(queue.finish());
  EXPECT_EQ(std::count(&words.at(), &words.at(1024), 1U), 128);
}

TEST_F(Pm4, TakesTheWaveSizeFromTheInitiator) {
  queue.submit(queue.registers({rig.kernel("counted"), words.address})
                   .dispatch({64, 1, 1}, 0x25)
                   .append(queue.registers({rig.kernel("illegal_instruction")}))
                   .dispatch({64, 1, 1}, 0x25));
  rig.wait_for(Source::shader);
  ASSERT_TRUE(eventually([&] { return rig.gpu().waves().size() == 1; }));
  EXPECT_EQ(rig.gpu().waves()[0].exec, ~u64{0});
}

TEST_F(Pm4, TakesTheLdsSizeFromRsrc2) {
  Kernel kernel = rig.kernel("reverse");
  kernel.lds_bytes /= 2;
  const Buffer flags = rig.allocate(8);
  flags.at(1) = 1;
  std::fill_n(&words.at(), 256, 7);
  queue.launch({kernel,
                rig.arguments({words.address, flags.address, flags.address + 4}),
                {256, 1, 1},
                {256, 1, 1}});
  ASSERT_TRUE(queue.finish());
  EXPECT_EQ(words.at(127), 127'000U);
  EXPECT_EQ(words.at(128), 128'007U);
}

TEST_F(Pm4, TheHostSeesAStoreOnlyAfterAWriteBack) {
  const Buffer values = rig.allocate(256, Kind::cached);
  queue.submit(queue.dispatch({rig.kernel("fill"), rig.arguments({values.address, 5})})
                   .release(words.address, 1));
  ASSERT_TRUE(eventually([&] { return words.load() == 1; }));
  EXPECT_EQ(values.at(), 0U);
  ASSERT_TRUE(queue.finish());
  EXPECT_EQ(values.at(), 5U);
}

TEST_F(Pm4, NeedsNoPrivOnceADebuggerIsAttached) {
  rig.gpu().set_debugger_attached(true);
  const Launch launch{rig.kernel("fill"), rig.arguments({words.address, 5})};
  queue.submit(queue.registers(launch).set_sh(0x212, {launch.kernel.rsrc1}).dispatch(launch.items));
  ASSERT_TRUE(queue.finish());
  EXPECT_EQ(words.at(), 5U);
}

TEST_F(Pm4, AnUnknownOpcodeStopsOnlyItsQueue) {
  queue.submit(Stream().packet(0xFE, {0}));
  EXPECT_EQ(rig.wait_for(Source::bad_opcode).context0, queue.config.doorbell_id);
  EXPECT_FALSE(queue.finish(a_while));
  EXPECT_TRUE(Queue(rig, QueueFormat::pm4).finish());
}

TEST_F(Pm4, SometimesStartsBeforeTheDoorbell) {
  Queue probe(rig, QueueFormat::pm4);
  int early = 0;
  constexpr int rounds = 24;
  for (u32 round = 1; round <= rounds; ++round) {
    const u64 pointer = queue.place(Stream().write(words.address, round));
    queue.set_write_pointer(pointer);
    // Queues take turns, so the first has had one between these two.
    ASSERT_TRUE(probe.finish() && probe.finish());
    early += words.load() == round ? 1 : 0;
    queue.ring_doorbell(pointer);
    ASSERT_TRUE(eventually([&] { return words.load() == round; }));
  }
  EXPECT_GT(early, 0);
  EXPECT_LT(early, rounds);
}

TEST_F(Pm4, AnInactiveOrEvictedQueueWaits) {
  ASSERT_TRUE(queue.set_active(false));
  ASSERT_TRUE(rig.gpu().evict());
  queue.submit(Stream().write(words.address, 1));
  ASSERT_TRUE(queue.set_active(true));
  EXPECT_FALSE(eventually([&] { return words.load() == 1; }, a_while));
  rig.gpu().restore();
  EXPECT_TRUE(eventually([&] { return words.load() == 1; }));
}

TEST(Pm4WithoutRules, AMalformedPacketHangsTheQueue) {
  Rig rig("gfx1100", {.strict = false});
  Queue queue(rig, QueueFormat::pm4);
  queue.submit(Stream{{0}});
  EXPECT_FALSE(queue.finish(a_while));
}

class Aql : public testing::Test {
 protected:
  Buffer add_inactive_signal() {
    const Buffer signal = queue.make_signal(0);
    queue.control.store(0xC0 / 8, signal.address);
    return signal;
  }

  Launch fill() { return {rig.kernel("fill"), rig.arguments({words.address, 3})}; }

  Rig rig{"gfx1201"};
  Queue queue{rig, QueueFormat::aql};
  Buffer words = rig.allocate(4096);
};

TEST_F(Aql, CompletionWritesTimesThenTheValueThenTheEvent) {
  const Buffer signal = queue.make_signal(5);
  const Buffer slot = rig.allocate(8);
  signal.at<u64>(2) = slot.address;
  signal.at(6) = 19;
  queue.control.at(0xB4 / 4) |= 8;
  const u64 before = sim::Gpu::clock();
  queue.submit(Queue::aql_dispatch(fill(), Queue::ordered, signal.address));

  EXPECT_EQ(rig.wait_for(Source::end_of_pipe).context0, 19U);
  EXPECT_EQ(slot.at<u64>(), 19U);
  EXPECT_EQ(signal.load<u64>(1), 4U);
  EXPECT_LE(before, signal.at<u64>(4));
  EXPECT_LT(signal.at<u64>(4), signal.at<u64>(5));
  ASSERT_TRUE(eventually([&] { return queue.read_pointer() == 1; }));
  EXPECT_EQ(queue.ring.load() & 0xFF, 1U);
}

TEST_F(Aql, StallsOnAnInvalidHeaderUntilItIsPublished) {
  Queue::AqlPacket packet = Queue::aql_dispatch(fill());
  const u32 header = std::exchange(packet[0], 1);
  queue.submit(packet);
  EXPECT_FALSE(eventually([&] { return words.load() != 0; }, a_while));
  queue.ring.store(0, header);
  ASSERT_TRUE(queue.finish());
  EXPECT_EQ(words.at(), 3U);
}

TEST_F(Aql, BarriersWaitForAllOrForAny) {
  const Buffer first = queue.make_signal(1);
  const Buffer second = queue.make_signal(1);
  const Buffer done = queue.make_signal(2);
  queue.submit(Queue::aql_barrier(5, {first.address, second.address}, done.address));
  queue.submit(Queue::aql_barrier(3, {first.address, second.address}, done.address));
  EXPECT_FALSE(eventually([&] { return done.load<u64>(1) != 2; }, a_while));
  second.store<u64>(1, 0);
  EXPECT_TRUE(eventually([&] { return done.load<u64>(1) == 1; }));
  EXPECT_FALSE(eventually([&] { return done.load<u64>(1) != 1; }, a_while));
  first.store<u64>(1, 0);
  EXPECT_TRUE(eventually([&] { return done.load<u64>(1) == 0; }));
}

TEST_F(Aql, DispatchesOverlapWithoutTheBarrierBit) {
  const Launch spin{rig.kernel("spin"), rig.arguments({words.address, words.address + 4})};
  queue.submit(Queue::aql_dispatch(spin, 0));
  queue.submit(Queue::aql_dispatch(spin, 0));
  queue.submit(Queue::aql_dispatch(spin));
  ASSERT_TRUE(eventually([&] { return words.load() == 2; }));
  EXPECT_FALSE(eventually([&] { return words.load() != 2; }, a_while));
  words.store(1, 1U);
  ASSERT_TRUE(queue.finish());
  EXPECT_EQ(words.at(), 3U);
}

TEST_F(Aql, AVendorPacketsSignalDoesNotWaitForItsWaves) {
  const Buffer signal = queue.make_signal(1);
  const auto call =
      queue.dispatch({rig.kernel("spin"), rig.arguments({words.address, words.address + 4})})
          .in_buffer(rig)
          .dwords;
  Queue::AqlPacket packet{1 << 16, call[0], call[1], call[2], call[3], 10};
  packet[14] = low_half(signal.address);
  packet[15] = high_half(signal.address);
  queue.submit(packet);
  EXPECT_TRUE(eventually([&] { return signal.load<u64>(1) == 0 && words.load() == 1; }));
  EXPECT_FALSE(queue.finish(a_while));
}

TEST_F(Aql, AKernelReadsItsOwnPacket) {
  queue.launch({rig.kernel("read_dispatch_packet"), rig.arguments({words.address}), {23, 1, 1}});
  ASSERT_TRUE(queue.finish());
  EXPECT_EQ(words.at(), 23U);
}

TEST_F(Aql, AsksForScratchAndGivesItBack) {
  const Buffer inactive = add_inactive_signal();
  const u32 lane_bytes = std::exchange(queue.control.at(0xB0 / 4), 0);
  queue.launch({rig.kernel("read_unwritten"), rig.arguments({words.address}), {1, 1, 1}});
  ASSERT_TRUE(eventually([&] { return inactive.load<u64>(1) == 0x400; }));
  EXPECT_EQ(queue.read_pointer(), 0U);

  queue.control.store(0xB0 / 4, lane_bytes);
  queue.control.store(0xB4 / 4, 2U | 16);
  inactive.store<u64>(1, 0);
  ASSERT_TRUE(eventually([&] { return inactive.load<u64>(1) == 0x200; }));
  EXPECT_NE(words.at(), 0U);
  queue.control.store(0xB4 / 4, 2U);
  EXPECT_TRUE(queue.finish());
}

struct BadPacket {
  const char* name;
  u32 code;
  void (*spoil)(Queue::AqlPacket&, Rig&);
};

class AqlErrors : public Aql, public testing::WithParamInterface<BadPacket> {};

TEST_P(AqlErrors, ReachBothChannelsAndStopTheQueue) {
  const Buffer inactive = add_inactive_signal();
  Queue::AqlPacket packet = Queue::aql_dispatch(fill());
  GetParam().spoil(packet, rig);
  queue.submit(packet);
  EXPECT_EQ(rig.wait_for(Source::bad_opcode).context0,
            GetParam().code << 10 | queue.config.doorbell_id);
  EXPECT_EQ(inactive.load<u64>(1), u64{1} << (GetParam().code - 15));
  EXPECT_FALSE(queue.finish(a_while));
}

INSTANTIATE_TEST_SUITE_P(
    , AqlErrors,
    testing::Values(
        BadPacket{"dimensions", 16, [](Queue::AqlPacket& packet, Rig&) { packet[0] &= 0xFFFF; }},
        BadPacket{"lds", 17, [](Queue::AqlPacket& packet, Rig&) { packet[7] = 65537; }},
        BadPacket{"code", 18, [](Queue::AqlPacket& packet, Rig&) { packet[8] = packet[9] = 0; }},
        BadPacket{"type", 20, [](Queue::AqlPacket& packet, Rig&) { packet[0] = 9; }},
        BadPacket{"group", 21, [](Queue::AqlPacket& packet, Rig&) { packet[1] = 1025 | 1 << 16; }},
        BadPacket{"registers", 22,
                  [](Queue::AqlPacket& packet, Rig& rig) {
                    packet[1] = 1024 | 1 << 16;
                    rig.code_at(rig.kernel("fill").descriptor + 48) |= 31;
                  }},
        BadPacket{"zero_header", 23, [](Queue::AqlPacket& packet, Rig&) { packet[0] = 0; }}),
    [](const auto& info) { return info.param.name; });

}  // namespace
}  // namespace rig
