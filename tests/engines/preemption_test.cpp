// What becomes of a wait, or of an indirect buffer, when its queue is taken off the hardware.
#include "rig/machines.hpp"

namespace rig {
namespace {

class Preemption : public testing::TestWithParam<QueueFormat> {
 protected:
  /// Returns once the queue stands at a wait for word 0, with a write to word 2 behind it.
  void stand_at_wait(bool offloaded, bool in_buffer) {
    const Stream stream = Stream()
                              .write(words.address + 4, 1)
                              .wait(words.address, 1, offloaded)
                              .write(words.address + 8, 1);
    const bool needs_call = in_buffer && GetParam() == QueueFormat::pm4;
    queue.submit(needs_call ? stream.in_buffer(rig) : stream);
    ASSERT_TRUE(eventually([&] { return words.load(1) == 1; }));
  }

  Rig rig{"gfx1100"};
  Queue queue{rig, GetParam()};
  Buffer words = rig.allocate(4096);
};
INSTANTIATE_TEST_SUITE_P(, Preemption, testing::Values(QueueFormat::pm4, QueueFormat::aql));

TEST_P(Preemption, FailsInAWaitThatIsNotOffloaded) {
  stand_at_wait(false, false);
  EXPECT_FALSE(queue.set_active(false));
}

TEST_P(Preemption, KeepsThePlaceInAnIndirectBuffer) {
  stand_at_wait(true, true);
  ASSERT_TRUE(queue.set_active(false) && queue.set_active(true));
  EXPECT_FALSE(queue.finish(a_while));
  words.store(0, 1U);
  EXPECT_TRUE(eventually([&] { return words.load(2) == 1; }));
}

TEST_P(Preemption, ARewrittenDescriptorSkipsTheRestOfAnIndirectBuffer) {
  stand_at_wait(true, true);
  ASSERT_TRUE(queue.set_active(false, sim::Descriptor::rewritten) && queue.set_active(true));
  EXPECT_TRUE(queue.finish());
  EXPECT_EQ(words.load(2), 0U);
}

TEST_P(Preemption, ARewrittenDescriptorSkipsAWait) {
  stand_at_wait(true, false);
  ASSERT_TRUE(queue.set_active(false, sim::Descriptor::rewritten) && queue.set_active(true));
  EXPECT_TRUE(queue.finish());
}

}  // namespace
}  // namespace rig
