#include "profile/spm_streams.hpp"

#include <bit>

#include "packets/pm4.hpp"
#include "profile/counter_streams.hpp"
#include "profile/spm_layout.hpp"

namespace barewave::profile {
namespace {

namespace control = perfmon::control;
namespace gfx_index = perfmon::gfx_index;
using arch::Field;
using control::State;
using perfmon::Scope;

namespace rlc {
constexpr std::uint32_t control = 0xDC80;
constexpr std::uint32_t ring_base_low = 0xDC81;
constexpr std::uint32_t ring_base_high = 0xDC82;
constexpr std::uint32_t ring_size = 0xDC83;
constexpr std::uint32_t accumulate_mode = 0xDC9B;

// With one size for all engines.
constexpr std::uint32_t write_pointer = 0xDC84;
constexpr std::uint32_t segment_size = 0xDC87;

// With a size for each.
constexpr std::uint32_t old_segment_size = 0xDC84;
constexpr std::uint32_t engine_sizes = 0xDC9F;
constexpr std::uint32_t global_size = 0xDCA0;

constexpr std::uint32_t clock_control = 0xDCE4;
}  // namespace rlc

constexpr Field counter_mode{23, 20};
constexpr std::uint32_t clamp_to_16_bits = 1;
constexpr std::uint32_t clamp_to_32_bits = 3;

std::uint32_t whole_engine(std::size_t engine) {
  return gfx_index::engine(engine) | gfx_index::all_arrays | gfx_index::all_instances;
}

std::uint32_t one_wgp(const Instance& wgp) {
  return gfx_index::engine(wgp.engine) | gfx_index::array(wgp.array) | gfx_index::wgp(wgp.index);
}

void set_ring(pm4::Stream& stream, const SpmRing& ring) {
  // The ring mode stays 0: when the ring is full, neither stall the GPU nor interrupt the host.
  constexpr Field interval{31, 16};
  constexpr Field base_high{15, 0};
  stream.set_uconfig_reg(rlc::control, interval(ring.interval))
      .set_uconfig_reg(rlc::ring_base_low, arch::low_dword(ring.address))
      .set_uconfig_reg(rlc::ring_base_high, base_high(arch::high_dword(ring.address)))
      .set_uconfig_reg(rlc::ring_size, ring.bytes)
      .set_uconfig_reg(rlc::accumulate_mode, 0);
}

void set_sizes(pm4::Stream& stream, const Chip& chip, const SpmLayout& layout) {
  const std::size_t global_lines = layout.segments[0].size();
  if (chip.hardware.has_one_segment_size) {
    constexpr Field total{15, 0};
    constexpr Field global{23, 16};
    constexpr Field each_engine{31, 24};
    stream
        .set_uconfig_reg(rlc::segment_size, total(layout.lines) | global(global_lines) |
                                                each_engine(layout.segments[1].size()))
        .set_uconfig_reg(rlc::write_pointer, 0);
    return;
  }
  constexpr Field total{7, 0};
  constexpr Field global{15, 8};
  std::uint32_t engine_lines = 0;
  for (unsigned engine = 0; engine < chip.engines(); ++engine) {
    engine_lines |= Field{8 * engine + 7, 8 * engine}(layout.segments[1 + engine].size());
  }
  stream.set_uconfig_reg(rlc::old_segment_size, 0)
      .set_uconfig_reg(rlc::engine_sizes, engine_lines)
      .set_uconfig_reg(rlc::global_size, total(layout.lines) | global(global_lines));
}

void load_muxsels(pm4::Stream& stream, std::uint32_t index, std::uint32_t address_register,
                  const SpmLayout::Segment& segment) {
  constexpr Field one_address{16};
  constexpr Field confirm{20};
  constexpr std::uint32_t line_dwords = SpmLayout::line_bytes / sizeof(std::uint32_t);
  stream.set_uconfig_reg(gfx_index::address, index);
  for (std::uint32_t line = 0; line < segment.size(); ++line) {
    const pm4::Dwords<4> write_register{pm4::header(pm4::Opcode::write_data, 3 + line_dwords),
                                        one_address(true) | confirm(true), address_register + 1};
    stream.set_uconfig_reg(address_register, line * line_dwords)
        .append(write_register)
        .append(std::bit_cast<pm4::Dwords<line_dwords>>(segment[line]));
  }
}

/// The SQ has a select register for each event.
void select_sq_events(pm4::Stream& stream, const Chip& chip, const Pass& pass) {
  constexpr Field cache_banks{15, 12};
  const perfmon::BlockRegisters& sq = chip.hardware[Block::sq];
  const bool per_wgp = sq.scope == Scope::wgp;
  const std::uint32_t mode = per_wgp ? counter_mode(clamp_to_16_bits)
                                     : counter_mode(clamp_to_32_bits) | cache_banks.mask();
  for (const Instance& instance : chip.instances(Block::sq)) {
    stream.set_uconfig_reg(gfx_index::address,
                           per_wgp ? one_wgp(instance) : whole_engine(instance.engine));
    std::uint32_t select = sq.selects[0];
    for (const auto& [block, event] : pass) {
      if (block == Block::sq) stream.set_uconfig_reg(select++, event | mode);
    }
  }
  stream.set_uconfig_reg(gfx_index::address, gfx_index::broadcast);
}

/// Any other block packs four events into its first select register and the next.
void select_other_events(pm4::Stream& stream, const Chip& chip, const Pass& pass, Block block) {
  constexpr std::array<Field, 2> events{{{9, 0}, {19, 10}}};
  std::array<std::uint32_t, 2> selects{counter_mode(clamp_to_16_bits), 0};
  std::size_t slot = 0;
  for (const Selection& selection : pass) {
    if (selection.block != block) continue;
    selects[slot / 2] |= events[slot % 2](selection.event);
    ++slot;
  }
  const std::uint32_t first = chip.hardware[block].selects[0];
  if (slot != 0) stream.set_uconfig_reg(first, selects[0]).set_uconfig_reg(first + 1, selects[1]);
}

/// The kernel asks for jobs of whole 32-byte blocks.
void pad_job(pm4::Stream& stream) {
  constexpr std::uint32_t block_dwords = 8;
  stream.nop(block_dwords - arch::low_dword(stream.dwords().size()) % block_dwords);
}

}  // namespace

pm4::Stream start_spm(const Chip& chip, const Pass& pass, const SpmRing& ring) {
  const SpmLayout layout(chip, pass);
  const perfmon::MuxselRams& rams = chip.hardware.muxsel_rams;

  pm4::Stream stream;
  if (chip.hardware.gates_spm_clock) stream.set_uconfig_reg(rlc::clock_control, 1);
  stream.append(reset_counters().dwords());
  set_ring(stream, ring);
  set_sizes(stream, chip, layout);
  for (std::size_t engine = 0; engine < chip.engines(); ++engine) {
    load_muxsels(stream, whole_engine(engine), rams.engine, layout.segments[1 + engine]);
  }
  load_muxsels(stream, gfx_index::broadcast, rams.global, layout.segments[0]);
  select_sq_events(stream, chip, pass);
  select_other_events(stream, chip, pass, Block::gl2c);
  select_other_events(stream, chip, pass, Block::ta);
  stream.set_uconfig_reg(control::address, control::spm(State::start))
      .append(count_this_queue(true).dwords());
  pad_job(stream);
  return stream;
}

pm4::Stream stop_spm(const Chip& chip, const Pass& pass) {
  pm4::Stream stream = count_this_queue(false);
  stream.set_uconfig_reg(gfx_index::address, gfx_index::broadcast)
      .set_uconfig_reg(control::address,
                       control::spm(chip.hardware.can_stop_spm ? State::stop : State::start))
      .set_uconfig_reg(control::address, control::spm(State::reset));
  // Plain counting writes only the even selects, and must not find their partners in SPM mode.
  std::uint32_t select = chip.hardware[Block::sq].selects[0];
  for (const Selection& selection : pass) {
    if (selection.block == Block::sq) stream.set_uconfig_reg(select++, 0);
  }
  if (chip.hardware.gates_spm_clock) stream.set_uconfig_reg(rlc::clock_control, 0);
  pad_job(stream);
  return stream;
}

}  // namespace barewave::profile
