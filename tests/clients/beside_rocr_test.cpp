// Linux gives a process one GPU address space, and libhsakmt cannot share it.
#include <hsa/hsa.h>

#include <barewave/device.hpp>

#include "support/errors.hpp"
#include "support/simulated_process.hpp"

namespace {

PROCESS_TEST(BesideRocr, OpeningIsRefusedAndRocrCarriesOn) {
  ASSERT_EQ(hsa_init(), HSA_STATUS_SUCCESS);
  EXPECT_TRUE(
      support::fails_with({"cannot share a process with ROCr"}, [] { barewave::Device::open(); }));
  hsa_signal_t signal{};
  EXPECT_EQ(hsa_signal_create(1, 0, nullptr, &signal), HSA_STATUS_SUCCESS);
  EXPECT_EQ(hsa_shut_down(), HSA_STATUS_SUCCESS);
}

}  // namespace
