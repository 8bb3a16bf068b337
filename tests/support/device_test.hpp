// What the tests that need a GPU share.
#pragma once

#include <gtest/gtest.h>

#include <string>

#include <barewave/barewave.hpp>

namespace bw = barewave;

namespace support {

/// A fixture that runs once for each protocol. Derive a suite from it, then
/// ON_BOTH_PROTOCOLS(Suite).
class QueueTest : public testing::TestWithParam<bw::Protocol> {
 public:
  bw::Device gpu = bw::Device::open();
  bw::Queue queue = gpu.queue(GetParam());
};

inline std::string protocol_name(const testing::TestParamInfo<bw::Protocol>& info) {
  return info.param == bw::Protocol::pm4 ? "pm4" : "aql";
}

}  // namespace support

#define ON_BOTH_PROTOCOLS(suite)                                                           \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values(bw::Protocol::pm4, bw::Protocol::aql), \
                           support::protocol_name)
