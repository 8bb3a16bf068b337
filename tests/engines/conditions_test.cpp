// COND_EXEC and COND_WRITE.
#include "rig/machines.hpp"

namespace rig {
namespace {

/// An AQL queue runs the packets from an indirect buffer, and a PM4 queue from its ring.
class Conditions : public OnMachines {
 protected:
  Buffer words = rig.allocate(4096);
};
INSTANTIATE_TEST_SUITE_P(, Conditions, every_machine(), machine_name);

TEST_P(Conditions, AZeroSkipsExactlyThePacketsThatAreCovered) {
  const Stream covered = Stream().write(words.address + 4, 1).write(words.address + 8, 1);
  for (const u32 condition : {0U, 0x100U}) {
    words.store(0, condition);
    words.store(3, 0U);
    queue.submit(Stream()
                     .cond_exec(words.address, low_half(covered.dwords.size()))
                     .append(covered)
                     .write(words.address + 12, 1));
    ASSERT_TRUE(queue.finish());
    const u32 ran = condition != 0 ? 1 : 0;
    EXPECT_EQ((std::array{words.at(1), words.at(2), words.at(3)}), (std::array{ran, ran, 1U}));
  }
}

TEST_P(Conditions, AWriteHappensOnlyIfTheMaskedWordCompares) {
  constexpr u32 at_least_in_memory = 5 | 1 << 4 | 1 << 8;
  const u32 low = low_half(words.address);
  const u32 high = high_half(words.address);
  words.at(0) = 0xFF05;
  queue.submit(Stream()
                   .packet(0x45, {at_least_in_memory, low, high, 5, 0xFF, low + 4, high, 7})
                   .packet(0x45, {at_least_in_memory, low, high, 6, 0xFF, low + 8, high, 7}));
  ASSERT_TRUE(queue.finish());
  EXPECT_EQ(words.at(1), 7U);
  EXPECT_EQ(words.at(2), 0U);
}

}  // namespace
}  // namespace rig
