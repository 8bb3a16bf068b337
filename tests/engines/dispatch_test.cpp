// Where and how workgroups run, what is counted of them, and what a VM fault does to them.
#include <set>

#include "rig/machines.hpp"

namespace rig {
namespace {

using Dispatch = OnMachines;
INSTANTIATE_TEST_SUITE_P(, Dispatch, every_machine(), machine_name);

TEST_P(Dispatch, RunsEachItemOfPartialGroupsOnce) {
  const Buffer marks = rig.allocate(4 * 4096, Kind::cached);
  queue.launch({rig.kernel("mark_items"), rig.arguments({marks.address}), {9, 7, 5}, {4, 3, 2}});
  ASSERT_TRUE(queue.finish());
  for (u32 index = 0; index < 4096; ++index) {
    const bool inside = index % 16 < 9 && index / 16 % 16 < 7 && index / 256 < 5;
    ASSERT_EQ(marks.at(index), inside ? 1U : 0U) << index;
  }
}

TEST_P(Dispatch, AnEmptyGridRunsNothing) {
  queue.launch({rig.kernel("fill"), rig.arguments({0, 1}), {0, 1, 1}});
  EXPECT_TRUE(queue.finish());
}

TEST_P(Dispatch, DependentLaunchesWrapTheRing) {
  const Buffer values = rig.allocate(256, Kind::cached);
  const Launch launch{rig.kernel("increment"), rig.arguments({values.address})};
  for (int count = 0; count < 1000; ++count) queue.launch(launch);
  ASSERT_TRUE(queue.finish());
  EXPECT_EQ(values.at(63), 1000U);
}

TEST_P(Dispatch, ManyGroupsShareTheCores) {
  constexpr u32 items = 1 << 18;
  const Buffer values = rig.allocate(4 * items, Kind::cached);
  const Buffer sum = rig.allocate(4, Kind::cached);
  queue.launch({rig.kernel("increment"), rig.arguments({values.address}), {items, 1, 1}});
  queue.launch({rig.kernel("add_atomically"), rig.arguments({sum.address}), {items, 1, 1}});
  ASSERT_TRUE(queue.finish());
  EXPECT_EQ(std::count(&values.at(), &values.at(items), 1U), items);
  EXPECT_EQ(sum.at(), items);
}

TEST_P(Dispatch, ScratchSlotsThrottleGroupsThatUseBarriersAndLds) {
  constexpr u32 items = 256 * 40;
  const Buffer values = rig.allocate(4 * items, Kind::cached);
  const Buffer flags = rig.allocate(8);
  for (u32 index = 0; index < items; ++index) values.at(index) = index;
  queue.launch({rig.kernel("reverse"),
                rig.arguments({values.address, flags.address, flags.address + 4}),
                {items, 1, 1},
                {256, 1, 1}});

  const u32 resident = rig.profile.shader_engines * Queue::scratch_waves / 8;
  ASSERT_TRUE(eventually([&] { return flags.load(0) == resident; }));
  EXPECT_FALSE(eventually([&] { return flags.load(0) != resident; }, a_while));
  flags.store(1, 1U);
  ASSERT_TRUE(queue.finish());
  for (u32 index = 0; index < items; ++index)
    ASSERT_EQ(values.at(index), (index ^ 255) + 1000 * index);
}

TEST_P(Dispatch, ResidentWavesHaveDistinctHardwareIds) {
  const Buffer flags = rig.allocate(8);
  queue.launch(
      {rig.kernel("spin"), rig.arguments({flags.address, flags.address + 4}), {64 * 100, 1, 1}});
  ASSERT_TRUE(eventually([&] { return flags.load(0) == 100; }));
  std::set<u32> ids;
  for (const sim::WaveSnapshot& wave : rig.gpu().waves()) ids.insert(wave.hw_id1);
  EXPECT_EQ(ids.size(), 200U);
}

TEST_P(Dispatch, KeepsToTheCuMask) {
  queue.config.cu_mask = {0, 0xC << 16};  // The second WGP of engine 1, array 1.
  ASSERT_TRUE(queue.set_active(true));
  const Buffer ids = rig.allocate(4 * 50);
  queue.launch(
      {rig.kernel("read_hardware_id"), rig.arguments({ids.address}), {50, 1, 1}, {1, 1, 1}});
  ASSERT_TRUE(queue.finish());
  for (u32 group = 0; group < 50; ++group)
    EXPECT_EQ(ids.at(group) & 0x1D3C00, 1U << 18 | 1 << 16 | 1 << 10);
}

TEST_P(Dispatch, AMaskOfAllOnesOpensThatEngineAlone) {
  queue.config.cu_mask = {0xC};
  ASSERT_TRUE(queue.set_active(true));
  const Buffer ids = rig.allocate(4 * 50);
  queue.submit(Stream().set_sh(0x217, {~0U}));
  queue.launch(
      {rig.kernel("read_hardware_id"), rig.arguments({ids.address}), {50, 1, 1}, {1, 1, 1}});
  ASSERT_TRUE(queue.finish());
  std::set<u32> wgps;
  for (u32 group = 0; group < 50; ++group) wgps.insert(ids.at(group) & 0x1D3C00);
  EXPECT_EQ(wgps.size(), 1 + (rig.profile.cus_in(1, 0) + rig.profile.cus_in(1, 1)) / 2);
}

TEST_P(Dispatch, ReachesEveryWgp) {
  const Buffer ids = rig.allocate(4 * 96);
  queue.launch(
      {rig.kernel("read_hardware_id"), rig.arguments({ids.address}), {96, 1, 1}, {1, 1, 1}});
  ASSERT_TRUE(queue.finish());
  std::set<u32> wgps;
  for (u32 group = 0; group < 96; ++group) wgps.insert(ids.at(group) & 0x1D3C00);
  EXPECT_EQ(wgps.size(), rig.profile.cus / 2);
}

TEST_P(Dispatch, KernelsOnTwoQueuesCanWaitForEachOther) {
  Queue other(rig, GetParam().format);
  const Buffer value = rig.allocate(256, Kind::cached);
  const Buffer flag = rig.allocate(4, Kind::cached);
  const Buffer result = rig.allocate(256);
  queue.launch({rig.kernel("consume"),
                rig.arguments({result.address, value.address, flag.address}),
                {1, 1, 1}});
  other.launch({rig.kernel("publish"), rig.arguments({value.address, flag.address}), {1, 1, 1}});
  ASSERT_TRUE(queue.finish());
  EXPECT_EQ(result.at(), 42U);
}

TEST_P(Dispatch, AKernelCanRingADoorbell) {
  Queue child(rig, QueueFormat::pm4);
  const Buffer value = rig.allocate(256);
  const Buffer result = rig.allocate(256);
  const Buffer done = rig.allocate(4);
  const u64 end = child.place(
      child.dispatch({rig.kernel("copy"), rig.arguments({result.address, value.address})})
          .release(done.address, 1));
  const u64 doorbell = rig.doorbells.address + 8 * child.config.doorbell_id;
  queue.launch({rig.kernel("ring_doorbell"),
                rig.arguments({value.address, child.config.write_pointer, doorbell, end}),
                {1, 1, 1}});
  ASSERT_TRUE(eventually([&] { return done.load() == 1; }));
  EXPECT_EQ(result.at(), 7U);
}

TEST_P(Dispatch, RunsNewCodeAtAnOldAddressOnceCachesAreInvalidated) {
  const Buffer values = rig.allocate(256);
  const Launch launch{rig.kernel("increment"), rig.arguments({values.address})};
  queue.launch(launch);
  ASSERT_TRUE(queue.finish());
  rig.code_at(launch.kernel.entry) = s_endpgm;
  queue.submit(Stream().acquire(gcr::all));
  queue.launch(launch);
  ASSERT_TRUE(queue.finish());
  EXPECT_EQ(values.at(), 1U);
}

TEST(FreshState, IsGarbageThatFollowsTheSeed) {
  const auto read_with_seed = [](u64 seed) {
    Rig rig("gfx1201", {.seed = seed});
    Queue queue(rig, QueueFormat::aql);
    const Buffer values = rig.allocate(12);
    queue.launch({rig.kernel("read_unwritten"), rig.arguments({values.address}), {1, 1, 1}});
    EXPECT_TRUE(queue.finish());
    return std::array{values.at(0), values.at(1), values.at(2)};
  };
  const auto first = read_with_seed(1);
  const auto second = read_with_seed(2);
  for (std::size_t index = 0; index < first.size(); ++index)
    EXPECT_NE(first[index], second[index]) << index;
  EXPECT_EQ(first, read_with_seed(1));
}

constexpr u32 gfx_index = 0xC200;
constexpr u32 broadcast = 0xE0000000;
constexpr u32 perfmon_cntl = 0xD808;
constexpr u32 sq_select = 0xD9C0;
constexpr u32 sq_ctrl = 0xD9E0;

class Counters : public OnMachines {
 protected:
  Counters() { rig.gpu().set_stable_power_state(true); }

  u32 valu_event() const { return rig.is_gfx12() ? 50 : 62; }

  void launch_groups(u32 count) {
    queue.launch({rig.kernel("counted"), rig.arguments({}), {64 * count, 1, 1}});
  }

  // The totals of the first four counters over the WGPs of one engine.
  std::array<u32, 4> read_engine(u32 engine) {
    const Buffer results = rig.allocate(4096);
    Stream stream = Stream().partial_flush().set_uconfig(perfmon_cntl, 0x401);
    u64 to = results.address;
    for (u32 wgp = 0; wgp < 10; ++wgp) {
      stream.set_uconfig(gfx_index, engine << 16 | wgp % 2 << 8 | wgp / 2 << 2);
      for (u32 slot = 0; slot < 4; ++slot, to += 4) {
        stream.packet(0x40, {0x204, 0xD1C0 + 2 * slot, 0, low_half(to), high_half(to)});
      }
    }
    queue.submit(stream.set_uconfig(gfx_index, broadcast));
    EXPECT_TRUE(queue.finish());
    std::array<u32, 4> totals{};
    for (u32 index = 0; index < 40; ++index) totals[index % 4] += results.at(index);
    return totals;
  }

  void start(u32 enable) {
    queue.submit(Stream()
                     .set_uconfig(sq_ctrl, 0x55)
                     .set_uconfig(sq_select, 4)
                     .set_uconfig(sq_select + 2, valu_event())
                     .set_uconfig(sq_select + 4, rig.is_gfx12() ? 47 : 59)
                     .set_uconfig(sq_select + 6, 3)
                     .set_sh(0x20B, {enable})
                     .set_uconfig(perfmon_cntl, 0)
                     .set_uconfig(perfmon_cntl, 1));
  }
};
INSTANTIATE_TEST_SUITE_P(, Counters, every_machine(), machine_name);

TEST_P(Counters, CountWhatRanWhereItRanAndNoCycles) {
  queue.config.cu_mask = {0, ~0U};
  ASSERT_TRUE(queue.set_active(true));
  start(1);
  launch_groups(50);
  EXPECT_EQ(read_engine(1), (std::array{100U, 300U, 100U, 0U}));
  EXPECT_EQ(read_engine(0), (std::array{0U, 0U, 0U, 0U}));
}

TEST_P(Counters, SkipDispatchesThatAreNotEnabled) {
  start(0);
  launch_groups(50);
  EXPECT_EQ(read_engine(0), (std::array{0U, 0U, 0U, 0U}));
}

TEST_P(Counters, StandStillOutsideAStablePowerState) {
  rig.gpu().set_stable_power_state(false);
  start(1);
  launch_groups(50);
  EXPECT_EQ(read_engine(0), (std::array{0U, 0U, 0U, 0U}));
}

TEST_P(Counters, StreamToTheRingOfAReservedVmid) {
  queue.config.cu_mask = {0, 0xC};  // The second WGP of engine 1.
  ASSERT_TRUE(queue.set_active(true));
  const Buffer memory = rig.allocate(1 << 20);
  const sim::Mapping drm{
      .address = 0x100000, .bytes = memory.bytes, .host = memory.host, .executable = true};
  const auto run_job = [&](const Stream& stream) {
    std::ranges::copy(stream.dwords, &memory.at());
    return rig.gpu().run_drm_job({&drm, 1}, drm.address, low_half(stream.dwords.size()), true);
  };

  // One global line, and an even and an odd line for each engine.
  const u32 lines = 1 + 2 * rig.profile.shader_engines;
  constexpr u32 second_wgp = 17 << 11 | 1 << 5;
  ASSERT_TRUE(run_job(Stream()
                          .set_uconfig(sq_ctrl, 0x55)
                          .set_uconfig(0xDC80, 32 << 16)
                          .set_uconfig(0xDC81, 0x101000)
                          .set_uconfig(0xDC83, 0xFF000)
                          .set_uconfig(0xDC87, lines | 1 << 16 | 2 << 24)
                          .packet(0x37, {0x110000, 0xDC89, 0, 0xF841F840, 0xF843F842})
                          .set_uconfig(gfx_index, 0x60010000)
                          .set_uconfig(0xDC8A, 0)
                          .set_uconfig(0xDC8B, second_wgp)
                          .set_uconfig(0xDC8A, 8)
                          .set_uconfig(0xDC8B, second_wgp | 1)
                          .set_uconfig(sq_select, 4 | 1 << 20)
                          .set_uconfig(sq_select + 1, valu_event() | 1 << 20)
                          .set_uconfig(gfx_index, broadcast)
                          .set_uconfig(perfmon_cntl, 0x10)));
  queue.submit(Stream().set_sh(0x20B, {1}));
  launch_groups(50);
  ASSERT_TRUE(queue.finish());
  ASSERT_TRUE(run_job(Stream().set_uconfig(perfmon_cntl, 0x20)));

  const u32 bytes = memory.at(1024) * (rig.is_gfx12() ? 1 : 32);
  ASSERT_EQ(bytes % (32 * lines), 0U);
  EXPECT_GT(bytes / (32 * lines), 10U);
  u32 waves = 0;
  u32 valu = 0;
  u64 last_time = 0;
  for (u32 sample = 4096 + 32; sample < 4096 + 32 + bytes; sample += 32 * lines) {
    EXPECT_GT(memory.at<u64>(sample / 8), last_time);
    last_time = memory.at<u64>(sample / 8);
    waves += memory.at<sim::u16>(sample / 2 + 3 * 16);
    valu += memory.at<sim::u16>(sample / 2 + 4 * 16);
  }
  EXPECT_EQ(waves, 100U);
  EXPECT_EQ(valu, 300U);
}

using VmFaults = OnMachines;
INSTANTIATE_TEST_SUITE_P(, VmFaults, every_machine(), machine_name);

TEST_P(VmFaults, AWildStoreStopsEveryQueueForGood) {
  Queue other(rig, QueueFormat::pm4);
  const Buffer buffer = rig.allocate(4096);
  queue.launch({rig.kernel("fill"), rig.arguments({buffer.address + 4000, 1})});
  const sim::VmFault fault = rig.wait_for(Source::vm_fault).fault;
  EXPECT_EQ(fault.page, buffer.address + 4096);
  EXPECT_TRUE(fault.write);
  EXPECT_FALSE(fault.mapped);
  EXPECT_FALSE(other.finish(a_while));
  EXPECT_FALSE(Queue(rig, QueueFormat::aql).finish(a_while));
  EXPECT_NE(rig.gpu().queue(queue.id)->saved.wave_state_bytes, 0U);
}

TEST_P(VmFaults, ComeFromAPageUnmappedInTheMiddleOfABuffer) {
  const Buffer buffer = rig.allocate(3 * 4096, Kind::cached);
  const Launch launch{rig.kernel("increment"), rig.arguments({buffer.address}), {3 * 1024, 1, 1}};
  queue.launch(launch);
  ASSERT_TRUE(queue.finish());
  rig.gpu().unmap(buffer.address + 4096, 4096);
  queue.launch(launch);
  EXPECT_EQ(rig.wait_for(Source::vm_fault).fault.page, buffer.address + 4096);
}

TEST_P(VmFaults, ComeFromAReadOnlyPage) {
  const Buffer buffer = rig.allocate(4096);
  rig.gpu().map({.address = buffer.address, .bytes = 4096, .host = buffer.host, .writable = false});
  queue.launch({rig.kernel("increment"), rig.arguments({buffer.address})});
  const sim::VmFault fault = rig.wait_for(Source::vm_fault).fault;
  EXPECT_TRUE(fault.write && fault.mapped);
}

TEST_P(VmFaults, ComeFromCodeThatIsNotExecutable) {
  const Kernel kernel = rig.kernel("fill");
  const u64 page = kernel.entry / 4096 * 4096;
  rig.gpu().map(
      {.address = page, .bytes = 4096, .host = reinterpret_cast<std::byte*>(&rig.code_at(page))});
  queue.launch({kernel});
  EXPECT_EQ(rig.wait_for(Source::vm_fault).fault.client, sim::Client::instruction);
}

TEST_P(VmFaults, ComeFromARingThatIsNotExecutable) {
  rig.gpu().map(
      {.address = queue.ring.address, .bytes = queue.ring.bytes, .host = queue.ring.host});
  queue.launch({rig.kernel("fill")});
  EXPECT_EQ(rig.wait_for(Source::vm_fault).fault.client, sim::Client::fetcher);
}

TEST_P(VmFaults, ComeFromAnUnmappedIndirectBuffer) {
  queue.submit(Stream().call(0x1234000, 4, 1 << 23 | 1 << 20));
  EXPECT_EQ(rig.wait_for(Source::vm_fault).fault.page, 0x1234000U);
}

TEST(EopBuffer, IsNeededByARelease) {
  Rig rig("gfx1100");
  Queue queue(rig, QueueFormat::pm4, [](sim::QueueConfig& config) { config.eop_buffer = 0; });
  queue.submit(Stream().release(rig.allocate(4).address, 1));
  EXPECT_EQ(rig.wait_for(Source::vm_fault).fault.page, 0U);
}

}  // namespace
}  // namespace rig
