#include "profile/counter_streams.hpp"

#include "packets/pm4.hpp"

namespace barewave::profile {
namespace {

namespace control = perfmon::control;
namespace gfx_index = perfmon::gfx_index;
using control::State;
using perfmon::Scope;

std::uint32_t index_for_reading(const Chip& chip, Block block, const Instance& instance) {
  using namespace gfx_index;
  const Scope scope = chip.hardware[block].scope;
  if (scope == Scope::gpu) return broadcast;
  if (scope == Scope::l2_block)
    return all_engines | all_arrays | gfx_index::instance(instance.index);

  const std::uint32_t within_array = scope == Scope::cu
                                         ? wgp(instance.index / 2) | cu_in_wgp(instance.index % 2)
                                         : wgp(instance.index);
  return engine(instance.engine) | array(instance.array) | within_array;
}

pm4::Dwords<6> copy_counter(std::uint32_t from, std::uint64_t to) {
  constexpr arch::Field source{3, 0};
  constexpr arch::Field destination{11, 8};
  constexpr arch::Field confirm{20};
  constexpr std::uint32_t counter = 4;
  constexpr std::uint32_t through_l2 = 2;
  return pm4::packet(pm4::Opcode::copy_data,
                     source(counter) | destination(through_l2) | confirm(true), from, 0,
                     arch::low_dword(to), arch::high_dword(to));
}

}  // namespace

pm4::Stream reset_counters() {
  constexpr std::uint32_t sq_perfcounter_ctrl = 0xD9E0;
  constexpr std::uint32_t sq_perfcounter_ctrl2 = 0xD9E2;
  constexpr arch::Field compute_stage{6};
  constexpr arch::Field force{0};
  constexpr arch::Field vmids{16, 1};

  // The other stages stay off, so that a desktop's drawing is not counted as the kernel's.
  pm4::Stream stream;
  stream.set_uconfig_reg(gfx_index::address, gfx_index::broadcast)
      .set_uconfig_reg(control::address, control::counters(State::reset))
      .set_uconfig_reg(sq_perfcounter_ctrl, compute_stage(true))
      .set_uconfig_reg(sq_perfcounter_ctrl2, force(true) | vmids.mask());
  return stream;
}

pm4::Stream count_this_queue(bool counted) {
  pm4::Stream stream;
  stream.append(pm4::set_sh_reg(pm4::Register::perfcount_enable, counted));
  return stream;
}

pm4::Stream start_counters(const Chip& chip, const Pass& pass) {
  pm4::Stream stream = reset_counters();
  for (std::size_t index = 0; index < pass.size(); ++index) {
    const auto& [block, event] = pass[index];
    stream.set_uconfig_reg(chip.hardware[block].selects[slot_of(pass, index)], event);
  }
  stream.append(count_this_queue(true).dwords())
      .set_uconfig_reg(control::address, control::counters(State::reset))
      .set_uconfig_reg(control::address, control::counters(State::start));
  return stream;
}

pm4::Stream stop_counters() {
  pm4::Stream stream = count_this_queue(false);
  stream.set_uconfig_reg(gfx_index::address, gfx_index::broadcast)
      .set_uconfig_reg(control::address, control::counters(State::stop));
  return stream;
}

std::size_t snapshot_words(const Readings& readings) {
  std::size_t words = 1;
  for (const Reading& reading : readings.selections) words += reading.instances.size();
  return words;
}

pm4::Stream read_counters(const Chip& chip, const Pass& pass, std::uint64_t address) {
  pm4::Stream stream;
  stream.set_uconfig_reg(gfx_index::address, gfx_index::broadcast)
      .set_uconfig_reg(control::address, control::counters(State::start) | control::sample(true))
      .copy_clock(address);
  for (std::size_t index = 0; index < pass.size(); ++index) {
    const Block block = pass[index].block;
    const std::uint32_t low = chip.hardware[block].results[slot_of(pass, index)];
    for (const Instance& instance : chip.instances(block)) {
      address += sizeof(std::uint64_t);
      stream.set_uconfig_reg(gfx_index::address, index_for_reading(chip, block, instance))
          .append(copy_counter(low, address));
      if (chip.hardware[block].has_64_bits) {
        stream.append(copy_counter(low + 1, address + sizeof(std::uint32_t)));
      }
    }
  }
  stream.set_uconfig_reg(gfx_index::address, gfx_index::broadcast);
  return stream;
}

void add_sample(const Chip& chip, const Pass& pass, std::span<const std::uint64_t> before,
                std::span<const std::uint64_t> after, Readings& readings) {
  if (readings.ticks.empty()) readings.ticks.push_back(before[0]);
  readings.ticks.push_back(after[0]);
  std::size_t word = 1;
  for (std::size_t index = 0; index < pass.size(); ++index) {
    Reading& reading = readings.selections[index];
    std::uint64_t sum = 0;
    for (std::uint64_t& total : reading.instances) {
      std::uint64_t count = after[word] - before[word];
      // A narrow counter may have wrapped in between.
      if (!chip.hardware[pass[index].block].has_64_bits) count = arch::low_dword(count);
      total += count;
      sum += count;
      ++word;
    }
    reading.series.push_back(sum);
  }
}

}  // namespace barewave::profile
