// Waves that leave their kernel: for the trap handler, or for the save area.
#include "rig/machines.hpp"

namespace rig {
namespace {

constexpr u32 privileged = 1 << 26;
constexpr u32 abort_bit = 1 << 10;

class Traps : public OnMachines {
 protected:
  void install(const std::string& handler) {
    rig.gpu().set_debugger_attached(rig.profile.has_cwsr_workaround());
    rig.gpu().set_trap_handler(rig.symbol(handler), record.address);
  }

  Launch one_wave(const std::string& kernel) {
    return {rig.kernel(kernel), rig.arguments({word.address}), {1, 1, 1}};
  }

  Buffer record = rig.allocate(8);
  Buffer word = rig.allocate(4);
};
INSTANTIATE_TEST_SUITE_P(, Traps, every_machine(), machine_name);

TEST_P(Traps, HandOverThePcAndTrapIdAndNeverCompleteAHaltedWave) {
  install("handler_that_reports");
  queue.launch(one_wave("trap_then_store"));
  const u32 context = rig.wait_for(Source::shader).context0;
  EXPECT_EQ(context & (privileged | 0xFFFFFF), privileged | abort_bit | queue.config.doorbell_id);
  EXPECT_EQ(rig.code_at(record.at<u64>() & 0xFFFF'FFFF'FFFF), 0xBF900003);  // s_trap 3
  EXPECT_EQ(record.at(1) >> (rig.is_gfx12() ? 28 : 16), 3U);
  EXPECT_FALSE(queue.finish(a_while));
  EXPECT_TRUE(rig.gpu().remove_queue(queue.id));
  EXPECT_TRUE(rig.gpu().waves().empty());
}

TEST_P(Traps, ResumeWhenTheHandlerReturns) {
  install("handler_that_resumes");
  queue.launch(one_wave("trap_then_store"));
  ASSERT_TRUE(queue.finish());
  EXPECT_EQ(word.at(), 1U);
}

TEST_P(Traps, AreSkippedWithoutASecondLevel) {
  queue.launch(one_wave("trap_then_store"));
  ASSERT_TRUE(queue.finish());
  EXPECT_EQ(word.at(), 1U);
}

TEST_P(Traps, AnIllegalInstructionIsLoggedAndHandled) {
  install("handler_that_reports");
  queue.launch(one_wave("illegal_instruction"));
  ASSERT_TRUE(eventually([&] { return rig.interrupts(Source::shader).size() == 2; }));
  const sim::Interrupt error = rig.interrupts(Source::shader)[0];
  EXPECT_EQ(error.context1 >> 6, 2U);
  EXPECT_EQ(error.context0 >> 21 & 15, 1U);
  EXPECT_EQ(rig.code_at(record.at<u64>()), 0xBFFF0000);
}

TEST_P(Traps, AHandlerThatSpinsCannotBePreempted) {
  install("handler_that_spins");
  queue.launch(one_wave("trap_then_store"));
  ASSERT_TRUE(eventually([&] {
    const auto waves = rig.gpu().waves();
    return !waves.empty() && waves[0].pc == rig.symbol("handler_that_spins");
  }));
  EXPECT_FALSE(queue.set_active(false));
  rig.gpu().reset();
  EXPECT_TRUE(rig.gpu().waves().empty());
}

class TrapsOff : public testing::Test {
 protected:
  TrapsOff() { rig.gpu().set_trap_handler(rig.symbol("handler_that_reports"), record.address); }

  Rig rig{"gfx1100"};
  Queue queue{rig, QueueFormat::aql};
  Buffer record = rig.allocate(8);
};

TEST_F(TrapsOff, AnAbortReportsItselfAndIsLeftOutOfTheSaveArea) {
  queue.launch({rig.kernel("abort_kernel"), 0, {1, 1, 1}});
  const u32 context = rig.wait_for(Source::shader).context0;
  EXPECT_EQ(context & (privileged | 0xFFFFFF), privileged | abort_bit | queue.config.doorbell_id);
  EXPECT_FALSE(queue.finish(a_while));
  ASSERT_TRUE(queue.set_active(false));
  EXPECT_EQ(record.at<u64>(), 0U);
  EXPECT_EQ(rig.gpu().queue(queue.id)->saved.wave_state_bytes, 0U);
}

TEST_F(TrapsOff, AnIllegalInstructionHangs) {
  queue.launch({rig.kernel("illegal_instruction"), 0, {1, 1, 1}});
  EXPECT_EQ(rig.wait_for(Source::shader).context1 >> 6, 2U);
  EXPECT_FALSE(queue.finish(a_while));
  EXPECT_EQ(record.load<u64>(), 0U);
}

TEST_F(TrapsOff, APartialFlushBehindAHungWaveCannotBePreempted) {
  queue.submit(queue.dispatch({rig.kernel("illegal_instruction")}).partial_flush());
  rig.wait_for(Source::shader);
  EXPECT_FALSE(rig.gpu().remove_queue(queue.id));
}

constexpr u32 groups = 3;
constexpr u32 items = 256 * groups;

struct SavedWave {
  u32* vgprs;
  u32* hardware;
  u32* lds;  // Null unless it is the first of its group.
};

class ContextSave : public OnMachines {
 protected:
  void SetUp() override {
    for (u32 index = 0; index < items; ++index) values.at(index) = index;
    queue.launch({kernel,
                  rig.arguments({values.address, flags.address, flags.address + 4}),
                  {items, 1, 1},
                  {256, 1, 1}});
    ASSERT_TRUE(eventually([&] { return flags.load(0) == groups; }));
    ASSERT_TRUE(queue.set_active(false));
  }

  // As rocdbgapi walks the area.
  std::vector<SavedWave> walk() {
    const sim::SavedState saved = rig.gpu().queue(queue.id)->saved;
    const u32 stack_end = saved.control_stack_offset + saved.control_stack_bytes;
    EXPECT_EQ(saved.wave_state_offset - saved.wave_state_bytes, stack_end);
    u32* next = &queue.save_area.at(saved.wave_state_offset / 4);
    u32 state = 0;
    std::vector<SavedWave> waves;
    for (u32 index = saved.control_stack_offset / 4 + 2; index < stack_end / 4; ++index) {
      const u32 word = queue.save_area.at(index);
      if (word >> 31 != 0) {
        state = word;
        ++index;
        continue;
      }
      SavedWave& wave = waves.emplace_back();
      if ((word >> 12 & 1) != 0) wave.lds = next -= (state >> 10 & 0xFF) * 128;
      wave.hardware = next -= 32;
      wave.vgprs = next -= 128 + ((state & 63) + 1) * 8 * 32;
    }
    EXPECT_EQ(next, &queue.save_area.at(stack_end / 4));
    return waves;
  }

  void resume() {
    flags.store(1, 1U);
    ASSERT_TRUE(queue.set_active(true));
    ASSERT_TRUE(queue.finish());
  }

  Kernel kernel = rig.kernel("reverse");
  Buffer values = rig.allocate(4 * items, Kind::cached);
  Buffer flags = rig.allocate(8);
};
INSTANTIATE_TEST_SUITE_P(, ContextSave, every_machine(), machine_name);

TEST_P(ContextSave, HoldsEveryWaveAndResumesThem) {
  EXPECT_TRUE(rig.gpu().waves().empty());
  const std::vector<SavedWave> waves = walk();
  ASSERT_EQ(waves.size(), 8 * groups);
  for (std::size_t index = 0; index < waves.size(); ++index) {
    const SavedWave& wave = waves[index];
    EXPECT_LT(sim::from_halves(wave.hardware[1], wave.hardware[2]) - kernel.entry, 1024U);
    ASSERT_EQ(wave.lds != nullptr, index % 8 == 0);
    const u32 group = wave.hardware[16 + (rig.is_gfx12() ? 9 : 8)];
    EXPECT_EQ(waves[index / 8 * 8].lds[5], 256 * group + 5);
  }
  resume();
  for (u32 index = 0; index < items; ++index)
    ASSERT_EQ(values.at(index), (index ^ 255) + 1000 * index);
}

TEST_P(ContextSave, IsWhatTheWavesResumeFrom) {
  for (const SavedWave& wave : walk()) {
    if (wave.lds != nullptr) wave.lds[255] = 99;
  }
  resume();
  EXPECT_EQ(values.at(0), 99U);
}

}  // namespace
}  // namespace rig
