// A GPU under amdgpu.cwsr_enable=0.
#include <thread>

#include "rig/machines.hpp"

namespace rig {
namespace {

class WithoutContextSave : public testing::TestWithParam<QueueFormat> {
 protected:
  void start(const std::string& kernel) {
    queue.launch({rig.kernel(kernel), rig.arguments({word.address + 4, word.address}), {1, 1, 1}});
  }
  bool has_wave() {
    return eventually([&] { return !rig.gpu().waves().empty(); });
  }

  Rig rig{"gfx1201", {.context_save = false}};
  Queue queue{rig, GetParam()};
  Buffer word = rig.allocate(8);
};
INSTANTIATE_TEST_SUITE_P(, WithoutContextSave, testing::Values(QueueFormat::pm4, QueueFormat::aql));

TEST_P(WithoutContextSave, PreemptionWaitsForTheWavesToEnd) {
  start("spin");
  ASSERT_TRUE(has_wave());
  const std::jthread release([&] {
    std::this_thread::sleep_for(a_while);
    word.store(0, 1U);
  });
  EXPECT_TRUE(queue.set_active(false));
  EXPECT_EQ(word.load(0), 1U);
  EXPECT_EQ(rig.gpu().queue(queue.id)->saved.wave_state_bytes, 0U);
}

TEST_P(WithoutContextSave, AWaveThatDoesNotEndCannotBePreempted) {
  start("illegal_instruction");
  rig.wait_for(Source::shader);
  EXPECT_FALSE(queue.set_active(false));
  EXPECT_FALSE(rig.gpu().evict());
  EXPECT_FALSE(rig.gpu().remove_queue(queue.id));
}

TEST_P(WithoutContextSave, AHandlerIsNotGivenItsMemory) {
  const Buffer record = rig.allocate(8);
  rig.gpu().set_trap_handler(rig.symbol("handler_that_reports"), record.address);
  start("trap_then_store");
  // Its store to a wild address is a violation, which hardware logs.
  constexpr u32 error_encoding = 2;
  EXPECT_EQ(rig.wait_for(Source::shader).context1 >> 6, error_encoding);
  EXPECT_EQ(record.load(0), 0U);
  EXPECT_FALSE(queue.set_active(false));
}

}  // namespace
}  // namespace rig
