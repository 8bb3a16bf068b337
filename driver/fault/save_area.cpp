// The area holds a header, a control stack with one word for each wave, and the waves' data. The
// first wave's data lies at the top, and each next one's below it.
#include "fault/save_area.hpp"

#include <algorithm>
#include <cstring>

#include "fail.hpp"

namespace barewave::fault {
namespace {

using arch::Field;
using arch::Isa;
using Bytes = std::span<const std::byte>;

struct Header {
  std::uint32_t control_stack_offset;
  std::uint32_t control_stack_bytes;
  std::uint32_t wave_data_end;
  std::uint32_t wave_data_bytes;
};

// The words of the control stack. A state word and its second half describe the waves after them.
constexpr std::size_t leading_packet_words = 2;
constexpr Field is_event{30};
constexpr Field is_state{31};
constexpr Field state_vgpr_blocks{5, 0};
constexpr Field state_lds_blocks{17, 10};
constexpr Field state_wave32{24};
constexpr Field state_shared_vgpr_blocks{29, 26};
constexpr Field wave_is_first_of_group{12};

/// A wave's data between its VGPRs and its workgroup's LDS, as Linux's handler writes it.
struct ScalarBlock {
  std::array<std::uint32_t, 108> sgprs;
  std::array<std::uint32_t, 20> unused_sgprs;
  std::uint32_t m0;
  std::uint32_t pc_low;
  std::uint32_t pc_high;
  std::uint32_t exec_low;
  std::uint32_t exec_high;
  std::uint32_t status_or_state_priv;
  std::uint32_t exception_flags;
  std::uint32_t unused;
  std::uint32_t mode;
  std::array<std::uint32_t, 2> scratch_base;
  std::uint32_t gfx12_user_flags;
  std::uint32_t gfx12_trap_ctrl;
  std::uint32_t gfx12_status;
  std::array<std::uint32_t, 2> other;
  std::array<std::uint32_t, 16> ttmp;
};
static_assert(offsetof(ScalarBlock, m0) == 512);
static_assert(sizeof(ScalarBlock) == 640);

struct WaveLayout {
  std::uint32_t lanes;
  std::size_t vgpr_bytes;
  std::size_t shared_vgpr_bytes;
  std::size_t lds_bytes;

  std::size_t total_bytes() const {
    return vgpr_bytes + shared_vgpr_bytes + sizeof(ScalarBlock) + lds_bytes;
  }
};

WaveLayout layout_of(Isa isa, std::uint32_t state_word, std::uint32_t wave_word) {
  // A block is 8 VGPRs of 32 lanes or 4 of 64.
  constexpr std::size_t vgpr_block_bytes = 1024;
  constexpr std::size_t lds_block_bytes = 512;
  constexpr std::size_t wgp_lds_bytes = 128 * 1024;

  const bool has_whole_wgp = arch::saves_whole_wgp(isa, state_word);
  const std::size_t lds_bytes =
      has_whole_wgp ? wgp_lds_bytes : state_lds_blocks.get(state_word) * lds_block_bytes;
  return {.lanes = state_wave32.get(state_word) ? 32U : 64U,
          .vgpr_bytes = (state_vgpr_blocks.get(state_word) + 1) * vgpr_block_bytes,
          .shared_vgpr_bytes = state_shared_vgpr_blocks.get(state_word) * vgpr_block_bytes,
          .lds_bytes = wave_is_first_of_group.get(wave_word) ? lds_bytes : 0};
}

template <class T>
T read(Bytes bytes) {
  T value;
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

std::vector<std::uint32_t> read_dwords(Bytes bytes) {
  std::vector<std::uint32_t> dwords(bytes.size() / sizeof(std::uint32_t));
  std::ranges::copy(bytes, std::as_writable_bytes(std::span(dwords)).begin());
  return dwords;
}

arch::WaveState read_wave(Isa isa, const WaveLayout& layout, Bytes data) {
  const auto block = read<ScalarBlock>(data.subspan(layout.vgpr_bytes + layout.shared_vgpr_bytes));
  arch::WaveState wave{.pc = arch::join_dwords(block.pc_low, arch::pc_high.get(block.pc_high)),
                       .exec = arch::join_dwords(block.exec_low, block.exec_high),
                       .lanes = layout.lanes,
                       .mode = block.mode,
                       .exception_flags = block.exception_flags,
                       .ttmp = block.ttmp,
                       .sgprs = {block.sgprs.begin(), block.sgprs.end()}};
  arch::set_saved_status(isa, wave,
                         {block.status_or_state_priv, block.gfx12_user_flags, block.gfx12_trap_ctrl,
                          block.gfx12_status});
  if (!arch::status_no_vgprs.get(wave.status))
    wave.vgprs = read_dwords(data.first(layout.vgpr_bytes));
  return wave;
}

Header read_header(Bytes area) {
  if (area.size() < sizeof(Header)) fail("the save area is too small for its header");
  const auto header = read<Header>(area);
  const auto stack_end = std::uint64_t{header.control_stack_offset} + header.control_stack_bytes;
  if (header.wave_data_end > area.size()) {
    fail("the save area's wave data ends at {:#x}, past its {:#x} bytes", header.wave_data_end,
         area.size());
  }
  if (stack_end + header.wave_data_bytes != header.wave_data_end) {
    fail("the save area's wave data does not start where its control stack ends");
  }
  if (header.control_stack_bytes % sizeof(std::uint32_t) != 0) {
    fail("the save area's control stack is not a whole number of words");
  }
  return header;
}

}  // namespace

std::vector<arch::WaveState> read_save_area(Isa isa, Bytes area) {
  const Header header = read_header(area);
  const auto stack =
      read_dwords(area.subspan(header.control_stack_offset, header.control_stack_bytes));
  Bytes unread = area.first(header.wave_data_end).last(header.wave_data_bytes);

  std::vector<arch::WaveState> waves;
  std::optional<std::uint32_t> state_word;
  for (std::size_t i = leading_packet_words; i < stack.size(); ++i) {
    const std::uint32_t word = stack[i];
    if (is_event.get(word)) continue;
    if (is_state.get(word)) {
      state_word = word;
      ++i;
      continue;
    }
    if (!state_word) fail("the save area lists a wave before giving its size");

    const WaveLayout layout = layout_of(isa, *state_word, word);
    if (layout.total_bytes() > unread.size()) fail("the save area lists more waves than it holds");
    waves.push_back(read_wave(isa, layout, unread.last(layout.total_bytes())));
    unread = unread.first(unread.size() - layout.total_bytes());
  }
  if (!unread.empty()) fail("the save area holds {} bytes that belong to no wave", unread.size());
  return waves;
}

}  // namespace barewave::fault
