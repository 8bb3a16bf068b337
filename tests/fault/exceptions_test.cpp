#include <gmock/gmock.h>

#include <barewave/fault.hpp>

namespace {

namespace bw = barewave;
using enum bw::Exception;
using testing::ElementsAre;
using testing::IsEmpty;

TEST(Payload, IsASetOfBitsAndNotACode) {
  EXPECT_THAT(bw::decode_payload(0), IsEmpty());
  EXPECT_THAT(bw::decode_payload(3), ElementsAre(wave_abort, wave_trap));
  EXPECT_THAT(bw::decode_payload(0x3c),
              ElementsAre(wave_math_error, wave_illegal_instruction, wave_memory_violation,
                          wave_aperture_violation));
  EXPECT_THAT(bw::decode_payload(0x8'0000), ElementsAre(packet_unsupported));
  EXPECT_THAT(bw::decode_payload(0x1'0000'0000), ElementsAre(device_memory_violation));
}

TEST(Payload, KeepsCodesThatHaveNoName) {
  const auto exceptions = bw::decode_payload(0x8000'0000'0000'0000);
  ASSERT_EQ(exceptions.size(), 1U);
  EXPECT_EQ(static_cast<int>(exceptions[0]), 64);
  EXPECT_EQ(bw::name(exceptions[0]), "unknown");
}

TEST(Interrupt, SplitsIntoDoorbellAndCodes) {
  const auto abort = bw::decode_interrupt(0x405);
  EXPECT_EQ(abort.doorbell_id, 5U);
  EXPECT_THAT(abort.exceptions, ElementsAre(wave_abort));

  // The bits above m0's 24 are the wave's place and privilege.
  const auto violation = bw::decode_interrupt(0xfe00'a3ff);
  EXPECT_EQ(violation.doorbell_id, 1023U);
  EXPECT_THAT(violation.exceptions, ElementsAre(wave_illegal_instruction, wave_aperture_violation));
}

TEST(QueueError, GivesThePacketCodes) {
  EXPECT_THAT(bw::decode_queue_error(0x2), ElementsAre(packet_dimensions_invalid));
  EXPECT_THAT(bw::decode_queue_error(0x4), ElementsAre(packet_lds_size_invalid));
  EXPECT_THAT(bw::decode_queue_error(0x8), ElementsAre(packet_code_invalid));
  EXPECT_THAT(bw::decode_queue_error(0x10), ElementsAre(packet_reserved));
  EXPECT_THAT(bw::decode_queue_error(0x20), ElementsAre(packet_unsupported));
  EXPECT_THAT(bw::decode_queue_error(0x40), ElementsAre(packet_workgroup_size_invalid));
  EXPECT_THAT(bw::decode_queue_error(0x80), ElementsAre(packet_registers_invalid));
  EXPECT_THAT(bw::decode_queue_error(0x100), ElementsAre(packet_vendor_unsupported));
}

TEST(QueueError, IgnoresRequestsForScratch) {
  EXPECT_THAT(bw::decode_queue_error(0x601), IsEmpty());
}

}  // namespace
