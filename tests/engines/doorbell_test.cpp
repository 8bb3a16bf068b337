// Unusual pointers that cards accept.
#include "rig/machines.hpp"

namespace rig {
namespace {

TEST(Doorbell, MayNameTheAqlSlotAfterTheLastPacket) {
  Rig rig{"gfx1100"};
  Queue queue{rig, QueueFormat::aql};
  const Buffer signal = queue.make_signal(1);
  std::ranges::copy(Queue::aql_barrier(3, {}, signal.address), &queue.ring.at());
  queue.set_write_pointer(1);
  queue.ring_doorbell(1);
  ASSERT_TRUE(eventually([&] { return signal.load<u64>(1) == 0 && queue.read_pointer() == 1; }));
  EXPECT_FALSE(eventually([&] { return queue.read_pointer() != 1; }, a_while));
}

TEST(Doorbell, OfANewPm4QueueMayStartAtAnyLapOfTheRing) {
  Rig rig{"gfx1201"};
  Queue queue{rig, QueueFormat::pm4};
  const Buffer word = rig.allocate(4);
  const u64 start = (u64{2} << 32) - queue.ring.bytes / 4;
  for (u32 value = 1; value <= 3; ++value) {
    const Stream stream = Stream{std::vector(2000, 0xFFFF1002)}.write(word.address, value);
    const u64 end = start + queue.place(stream);
    queue.set_write_pointer(end);
    queue.ring_doorbell(end);
    ASSERT_TRUE(eventually([&] { return word.load() == value; }));
  }
}

}  // namespace
}  // namespace rig
