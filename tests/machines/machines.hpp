// What the tests on owners' machines share.
#pragma once

#include <gmock/gmock.h>

#include <numeric>

#include <barewave/barewave.hpp>

#include "machine_kernels.hpp"
#include "support/command.hpp"
#include "support/errors.hpp"
#include "support/simulated_process.hpp"
#include "support/use_machine.hpp"

namespace machines {

namespace bw = barewave;
using namespace support;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

inline constexpr std::uint32_t linux_6_1 = sim::oldest_kfd_minor;
inline constexpr std::uint32_t linux_7_2 = sim::newest_kfd_minor;

/// Launches into device memory and copies the result back, on both protocols.
inline void expect_to_compute(const bw::Device& gpu) {
  constexpr std::uint32_t items = 1024;
  std::vector<std::uint32_t> expected(items);
  std::iota(expected.begin(), expected.end(), 0);
  for (const bw::Protocol protocol : {bw::Protocol::pm4, bw::Protocol::aql}) {
    bw::Queue queue = gpu.queue(protocol);
    const auto numbers = gpu.alloc<std::uint32_t>(items, bw::Memory::device);
    std::vector<std::uint32_t> seen(items);
    queue.launch(gpu.load(machine_kernels).kernel("number"), {.items = {items}}, numbers);
    queue.copy(seen, numbers);
    queue.wait();
    EXPECT_EQ(seen, expected);
  }
}

/// One GPU's entry in `barewave info --json`.
inline nlohmann::json info_of(std::size_t index) {
  return barewave_command("info --json").json().at("gpus").at(index);
}

}  // namespace machines
