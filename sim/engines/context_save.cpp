#include "engines/context_save.hpp"

#include <utility>

namespace sim {
namespace {

using shader::HardwareRegister;
using shader::Wave;
namespace sreg = shader::sreg;

constexpr Client client = Client::command_processor;
constexpr u32 s_sendmsg_dealloc_vgprs = 0xBFB60003;

// The words of the control stack, which are COMPUTE_RELAUNCH values.
namespace state_word {
constexpr BitField vgprs{5, 0};
constexpr BitField lds_size{17, 10};
constexpr BitField wave32{24};
constexpr BitField is_state{31};
}  // namespace state_word

namespace wave_word {
constexpr BitField scratch_slot{9, 0};
constexpr BitField scratch_enabled{11};
constexpr BitField first{12};
constexpr BitField engine{26, 24};
constexpr BitField last{29};
}  // namespace wave_word

// What follows a wave's VGPRs.
struct SavedScalars {
  std::array<u32, 128> sgpr;  // VCC is 106 and 107.
  u32 m0;
  u32 pc_low;
  u32 pc_high;
  u32 exec_low;
  u32 exec_high;
  u32 status;       // gfx12: STATE_PRIV
  u32 trap_status;  // gfx12: EXCP_FLAG_PRIV
  u32 xnack_mask;
  u32 mode;
  u32 scratch_low;
  u32 scratch_high;
  u32 excp_flag_user;  // This and the next two are gfx12's.
  u32 trap_ctrl;
  u32 gfx12_status;
  std::array<u32, 2> unused;
  std::array<u32, 16> ttmp;
};
static_assert(sizeof(SavedScalars) == (128 + 32) * 4);

constexpr unsigned saved_sgprs = sreg::vcc + 2;

// The others are the first-level handler's own.
constexpr std::array<unsigned, 9> saved_ttmps{4, 5, 6, 7, 8, 9, 10, 11, 13};

struct SavedRegister {
  HardwareRegister id;
  u32 SavedScalars::* field;
};

std::span<const SavedRegister> saved_registers(const Wave& wave) {
  static constexpr std::array<SavedRegister, 3> gfx11{{
      {HardwareRegister::status, &SavedScalars::status},
      {HardwareRegister::trapsts, &SavedScalars::trap_status},
      {HardwareRegister::mode, &SavedScalars::mode},
  }};
  static constexpr std::array<SavedRegister, 6> gfx12{{
      {HardwareRegister::status, &SavedScalars::gfx12_status},
      {HardwareRegister::state_priv, &SavedScalars::status},
      {HardwareRegister::excp_flag_priv, &SavedScalars::trap_status},
      {HardwareRegister::mode, &SavedScalars::mode},
      {HardwareRegister::excp_flag_user, &SavedScalars::excp_flag_user},
      {HardwareRegister::trap_ctrl, &SavedScalars::trap_ctrl},
  }};
  if (wave.generation == shader::Generation::gfx12) return gfx12;
  return gfx11;
}

// A fatal halt stops handler code too, and saving is handler code.
bool is_saved(const ResidentWave& wave) { return !wave.ended && !wave.state.status.fatally_halted; }

struct Record {
  const Launch& launch;
  Group& group;
  ResidentWave& wave;
  bool first;
  bool last;
  u64 offset;  // From the start of the wave data.

  u64 vgpr_bytes() const { return wave.state.lanes * sizeof(u32); }
  u64 scalars_offset() const { return offset + launch.vgpr_bytes(); }
  u64 lds_offset() const { return scalars_offset() + sizeof(SavedScalars); }
};

/// In the order of the control stack. The records are laid downwards from the end of the data.
std::vector<Record> lay_out(std::span<Dispatch* const> dispatches, u64& bytes) {
  std::vector<Record> records;
  bytes = 0;
  for (const Dispatch* dispatch : dispatches) {
    const Launch& launch = dispatch->launch;
    dispatch->for_each_group([&](Group& group) {
      bool first = true;
      for (ResidentWave& wave : group.waves) {
        if (!is_saved(wave)) continue;
        bytes += launch.vgpr_bytes() + sizeof(SavedScalars) + (first ? launch.lds_bytes() : 0);
        records.push_back({launch, group, wave, std::exchange(first, false), false, bytes});
      }
      if (!first) records.back().last = true;
    });
  }
  for (Record& record : records) record.offset = bytes - record.offset;
  return records;
}

std::vector<u32> control_stack(std::span<const Record> records) {
  std::vector<u32> words(2);  // Firmware's own; readers skip them.
  const Launch* current = nullptr;
  for (const Record& record : records) {
    const Launch& launch = record.launch;
    if (std::exchange(current, &launch) != &launch) {
      words.push_back(state_word::is_state.with(1) | state_word::wave32.with(launch.wave32) |
                      state_word::vgprs.with(rsrc1::vgprs.of(launch.rsrc1)) |
                      state_word::lds_size.with(rsrc2::lds_size.of(launch.rsrc2)));
      words.push_back(0);
    }
    const Wave& wave = record.wave.state;
    words.push_back(wave_word::scratch_slot.with(record.wave.scratch_slot) |
                    wave_word::scratch_enabled.with(wave.status.scratch_enabled) |
                    wave_word::first.with(record.first) | wave_word::last.with(record.last) |
                    wave_word::engine.with(hw_id1::engine.of(wave.hw_id1)));
  }
  return words;
}

SavedScalars scalars_of(Wave& wave) {
  SavedScalars saved{.m0 = wave.m0(),
                     .pc_low = low_half(wave.pc),
                     .pc_high = high_half(wave.pc) & 0xFFFF,
                     .exec_low = wave.sgpr[sreg::exec],
                     .exec_high = wave.sgpr[sreg::exec + 1],
                     .scratch_low = low_half(wave.scratch_base),
                     .scratch_high = high_half(wave.scratch_base)};
  std::copy_n(wave.sgpr.begin(), saved_sgprs, saved.sgpr.begin());
  for (const unsigned index : saved_ttmps) saved.ttmp[index] = wave.ttmp(index);
  // The handler reads the registers, so they show it privileged.
  const bool privileged = std::exchange(wave.status.privileged, true);
  for (const auto& [id, field] : saved_registers(wave)) saved.*field = wave.read(id);
  wave.status.privileged = privileged;
  return saved;
}

void set_scalars(Wave& wave, const SavedScalars& saved, Hardware& hardware) {
  wave.pc = from_halves(saved.pc_low, saved.pc_high);
  wave.sgpr[sreg::m0] = saved.m0;
  wave.set_exec(from_halves(saved.exec_low, saved.exec_high));
  std::copy_n(saved.sgpr.begin(), saved_sgprs, wave.sgpr.begin());
  for (unsigned index = 0; index < saved.ttmp.size(); ++index)
    wave.ttmp(index) = hardware.random.dword();
  for (const unsigned index : saved_ttmps) wave.ttmp(index) = saved.ttmp[index];
  for (const auto& [id, field] : saved_registers(wave)) wave.write(id, saved.*field);
  if (wave.status.traps_enabled) wave.status.privileged = false;
}

std::span<std::byte> lanes_of(Wave& wave, std::size_t index) {
  return std::as_writable_bytes(std::span(wave.vgpr[index].data(), wave.lanes));
}

}  // namespace

bool can_save(const ResidentWave& wave, Hardware& hardware) {
  if (!is_saved(wave)) return true;
  if (wave.trap) return false;
  const bool gfx11_halt = wave.state.status.halted && !hardware.is_gfx12();
  if (!gfx11_halt || !hardware.memory.page_table().covers(wave.state.pc, sizeof(u32))) return true;
  return hardware.memory.load<u32>(wave.state.pc) != s_sendmsg_dealloc_vgprs;
}

SavedState save_waves(std::span<Dispatch* const> dispatches, const QueueConfig& queue,
                      Hardware& hardware) {
  u64 bytes = 0;
  const std::vector<Record> records = lay_out(dispatches, bytes);
  const u32 stack_end = queue.control_stack_bytes;
  if (records.empty() || queue.save_area == 0) {
    return {.control_stack_offset = stack_end, .wave_state_offset = stack_end};
  }

  Memory& memory = hardware.memory;
  const std::vector<u32> stack = control_stack(records);
  const auto stack_bytes = static_cast<u32>(stack.size() * sizeof(u32));
  const u64 data = queue.save_area + stack_end;
  memory.write(data - stack_bytes, std::as_bytes(std::span(stack)), client);
  for (const Record& record : records) {
    Wave& wave = record.wave.state;
    wave.scoreboard.drain();
    for (std::size_t index = 0; index < wave.vgpr.size(); ++index) {
      memory.write(data + record.offset + index * record.vgpr_bytes(), lanes_of(wave, index),
                   client);
    }
    memory.store(data + record.scalars_offset(), scalars_of(wave));
    if (record.first) memory.write(data + record.lds_offset(), record.group.lds, client);
  }
  return {stack_end - stack_bytes, stack_bytes, stack_end + low_half(bytes), low_half(bytes)};
}

void restore_waves(std::span<Dispatch* const> dispatches, const QueueConfig& queue,
                   const SavedState& saved, Hardware& hardware) {
  if (saved.wave_state_bytes == 0) return;
  Memory& memory = hardware.memory;
  const u64 data = queue.save_area + queue.control_stack_bytes;
  u64 bytes = 0;
  for (const Record& record : lay_out(dispatches, bytes)) {
    Wave& wave = record.wave.state;
    for (std::size_t index = 0; index < wave.vgpr.size(); ++index) {
      memory.read(data + record.offset + index * record.vgpr_bytes(), lanes_of(wave, index),
                  client);
    }
    set_scalars(wave, memory.load<SavedScalars>(data + record.scalars_offset()), hardware);
    if (record.first) memory.read(data + record.lds_offset(), record.group.lds, client);
  }
}

}  // namespace sim
