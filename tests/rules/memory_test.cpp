// Mistakes in what work sees of memory: caches, waits and atomics.
#include "trial.hpp"

namespace rig {
namespace {

const std::string in_a_pm4_kernel =
    "instruction at 0x[0-9a-f]+; DISPATCH_DIRECT of the kernel at 0x";
const std::string in_an_aql_kernel = "instruction at 0x[0-9a-f]+; AQL dispatch of the kernel at 0x";

Stream wait_for_idle(const Trial& t, u32 value) {
  return Stream().release(t.words.address, value).wait(t.words.address, value);
}

Stream sdma_copy(const Buffer& to, const Buffer& from) {
  return {{1, 255, 0, low_half(from.address), high_half(from.address), low_half(to.address),
           high_half(to.address)}};
}

void run_on_sdma(Trial& t, Stream stream) {
  const Buffer fence = t.rig.allocate(4);
  stream.append({{0x30005, low_half(fence.address), high_half(fence.address), 1}});
  Queue(t.rig, QueueFormat::sdma).submit(stream);
  eventually([&] { return fence.load() == 1; });
}

TEST(StaleCache, AReplayMissesWhatTheHostWroteSinceTheLast) {
  for (const Setting& setting : {on_pm4, on_gfx12}) {
    expect_caught(setting,
                  {"stale-cache", "L2 may still hold", in_a_pm4_kernel + ".* in an indirect buffer",
                   "GL2_INV"},
                  [](Trial& t) {
                    const Stream replay = Stream()
                                              .acquire(t.pick(gcr::all, gcr::near))
                                              .append(t.queue.dispatch(t.copy(t.b, t.a)))
                                              .in_buffer(t.rig);
                    t.run(replay);
                    t.a.at(5) = 1;
                    t.run(replay);
                  });
  }
}

TEST(StaleCache, AReplayMissesAnArgumentThatWasPatched) {
  expect_caught(
      on_gfx12, {"stale-cache", "the scalar cache", in_a_pm4_kernel, "GLK_INV"}, [](Trial& t) {
        t.words.at<u64>(0) = t.a.address;
        const Stream replay = Stream()
                                  .acquire(t.pick(gcr::near, gcr::vector | gcr::l1))
                                  .append(t.queue.dispatch({t.rig.kernel("fill"), t.words.address}))
                                  .in_buffer(t.rig);
        t.run(replay);
        t.words.at<u64>(1) = 2;
        t.run(replay);
      });
}

TEST(StaleCache, AKernelMissesWhatTheOneBeforeWrote) {
  constexpr u32 in_the_layout_of_a_release = 0x30C000;
  for (const u32 wrong :
       {gcr::scalar | gcr::l1, gcr::scalar | gcr::vector, in_the_layout_of_a_release}) {
    expect_caught(on_pm4,
                  {"stale-cache", "the vector cache", in_a_pm4_kernel, "GLV_INV and GL1_INV"},
                  [&](Trial& t) {
                    const Stream reader = t.queue.dispatch(t.copy(t.b, t.a));
                    t.run(Stream(reader)
                              .partial_flush()
                              .append(t.queue.dispatch(t.fill(t.a)))
                              .partial_flush()
                              .acquire(t.pick(gcr::near, wrong))
                              .append(reader));
                  });
  }
}

TEST(StaleCache, AnAcquireOfAgentScopeMissesTheHost) {
  expect_caught(on_aql, {"stale-cache", "L2", in_an_aql_kernel, "system scope"}, [](Trial& t) {
    const Buffer done = t.queue.make_signal(1);
    t.queue.submit(Queue::aql_dispatch(t.copy(t.b, t.a), Queue::ordered, done.address));
    eventually([&] { return done.load<u64>(1) == 0; });
    t.a.at() = 1;
    t.queue.submit(Queue::aql_dispatch(t.copy(t.b, t.a), t.pick(Queue::ordered, 0x1300)));
  });
}

TEST(StaleCache, AKernelMissesWhatTheCopyEngineWrote) {
  expect_caught(on_pm4, {"stale-cache", "L2", in_a_pm4_kernel, "copy engine"}, [](Trial& t) {
    const Stream reader = t.queue.dispatch(t.copy(t.b, t.a));
    t.run(reader);
    t.words.at() = 1;
    run_on_sdma(t, sdma_copy(t.a, t.words));
    t.run(Stream().acquire(t.pick(gcr::all, gcr::near)).append(reader));
  });
}

TEST(StaleCache, AqlScopesDoNotReachNewCode) {
  expect_caught(on_aql, {"stale-cache", "the instruction cache", in_an_aql_kernel, "GLI_INV"},
                [](Trial& t) {
                  const Launch launch = t.fill(t.a);
                  t.queue.launch(launch);
                  t.finish();
                  t.rig.code_at(launch.kernel.entry) = s_endpgm;
                  if (!t.mistaken) t.queue.submit(Stream().acquire(gcr::all));
                  t.queue.launch(launch);
                });
}

TEST(WriteBack, TheHostIsWokenBeforeIt) {
  constexpr u32 in_the_layout_of_an_acquire = event::plain | 1 << 15;
  expect_caught(
      on_gfx12,
      {"l2-write-back", "still in L2 .DISPATCH_DIRECT", "RELEASE_MEM, ring dword 38", "bit 21"},
      [](Trial& t) {
        t.run(t.queue.dispatch(t.fill(t.a))
                  .release(t.words.address, 1,
                           t.pick(event::write_back, in_the_layout_of_an_acquire), true));
      });
}

TEST(WriteBack, TheCopyEngineReadsBeforeIt) {
  expect_caught(
      on_pm4, {"l2-write-back", "the copy engine reads", "of the SDMA queue", "GL2_WB"},
      [](Trial& t) {
        t.queue.submit(t.queue.dispatch(t.fill(t.a))
                           .release(t.words.address, 1, t.pick(event::write_back, event::plain)));
        eventually([&] { return t.words.load() == 1; });
        run_on_sdma(t, sdma_copy(t.b, t.a));
      });
}

TEST(Race, NeitherAnAcquireNorAReleaseWaitsForTheDispatchBefore) {
  for (const Setting& setting : {on_pm4, on_gfx12}) {
    for (const bool releases : {false, true}) {
      expect_caught(
          setting,
          {"race", "read-after-write at 0x.*ring dword 33 ", in_a_pm4_kernel, "WAIT_REG_MEM"},
          [&](Trial& t) {
            const Stream no_wait = releases ? Stream().release(t.words.address, 1) : Stream();
            t.run(t.queue.dispatch(t.fill(t.a))
                      .append(t.pick(wait_for_idle(t, 1), no_wait))
                      .acquire(gcr::all)
                      .append(t.queue.dispatch(t.copy(t.b, t.a))));
          });
    }
  }
}

TEST(Race, AReplayPassesItsWaitOnTheValueOfTheLast) {
  expect_caught(on_pm4, {"race", "read-after-write", in_a_pm4_kernel, "put a wait"}, [](Trial& t) {
    const Stream replay = t.pick(Stream().write(t.words.address, 0), {})
                              .append(t.queue.dispatch(t.fill(t.a)))
                              .append(wait_for_idle(t, 1))
                              .acquire(gcr::all)
                              .append(t.queue.dispatch(t.copy(t.b, t.a)))
                              .in_buffer(t.rig);
    t.run(replay);
    t.run(replay);
  });
}

TEST(Race, AnAqlDispatchLacksTheBarrierBit) {
  expect_caught(
      on_aql, {"race", "write-after-write", in_an_aql_kernel, "barrier bit"}, [](Trial& t) {
        t.queue.launch(t.fill(t.a, 1));
        t.queue.submit(Queue::aql_dispatch(t.fill(t.a, 2), t.pick(Queue::ordered, 0x1400)));
      });
}

TEST(Race, APacketOverwritesTheInputOfADispatch) {
  expect_caught(on_pm4, {"race", "write-after-read", "WRITE_DATA, ring dword", "put a wait"},
                [](Trial& t) {
                  t.run(t.queue.dispatch(t.copy(t.b, t.a))
                            .append(t.pick(Stream().partial_flush(), {}))
                            .write(t.a.address, 1));
                });
}

TEST(Race, OneQueueDoesNotWaitForAnother) {
  expect_caught(
      on_pm4, {"race", "read-after-write.*doorbell 5", "doorbell 6", "put a wait"}, [](Trial& t) {
        Queue other(t.rig, QueueFormat::pm4);
        // The GPU finds both submitted, so the host cannot have waited in between.
        ASSERT_TRUE(t.rig.gpu().evict());
        t.queue.submit(t.queue.dispatch(t.fill(t.a)).release(t.words.address, 1));
        other.submit(
            t.pick(Stream().wait(t.words.address, 1), {}).append(other.dispatch(t.copy(t.b, t.a))));
        t.rig.gpu().restore();
        ASSERT_TRUE(other.finish());
      });
}

TEST(PcieAtomics, AKernelCountsInSystemMemory) {
  expect_caught({.pcie_atomics = false}, {"pcie-atomics", "crosses PCIe", in_a_pm4_kernel, "VRAM"},
                [](Trial& t) {
                  t.queue.launch({t.rig.kernel("add_atomically"),
                                  t.rig.arguments({t.pick(t.a, t.words).address})});
                });
}

TEST(PcieAtomics, APacketSetsABitInSystemMemory) {
  expect_caught(
      on_pm4, {"pcie-atomics", "lacks this operation", "ATOMIC_MEM", "VRAM"}, [](Trial& t) {
        const u64 flags = t.pick(t.a, t.words).address;
        t.run(Stream().packet(0x1E, {22, low_half(flags), high_half(flags), 1, 0, 0, 0, 0}));
      });
}

TEST(PcieAtomics, APacketCountsInSystemMemory) {
  expect_caught(
      {.pcie_atomics = false}, {"pcie-atomics", "crosses PCIe", "ATOMIC_MEM", "plain store"},
      [](Trial& t) {
        const u64 counter = t.pick(t.a, t.words).address;
        t.run(Stream().packet(0x1E, {15, low_half(counter), high_half(counter), 1, 0, 0, 0, 0}));
      });
}

}  // namespace
}  // namespace rig
