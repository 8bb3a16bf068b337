#include "engines/counters.hpp"

namespace sim {
namespace {

constexpr u32 grbm_gfx_index = 0xC200;
constexpr u32 first_result = 0xD000;
constexpr u32 sq_result = 0xD1C0;
constexpr u32 ta_result = 0xD2C0;
constexpr u32 first_control = 0xD800;
constexpr u32 cp_perfmon_cntl = 0xD808;
constexpr u32 sq_select = 0xD9C0;
constexpr u32 sq_perfcounter_ctrl = 0xD9E0;
constexpr std::array<u32, 2> ta_selects{0xDAC0, 0xDAC2};
constexpr u32 control_end = 0xE000;

namespace gfx_index {
// An instance, as PAL's PerWgpInstanceLayout has it. These chips have WGPs on one side only.
constexpr BitField block_in_wgp{1, 0};
constexpr BitField side_and_wgp{6, 2};
constexpr BitField array{9, 8};
constexpr BitField engine{19, 16};
constexpr BitField all_arrays{29};
constexpr BitField all_instances{30};
constexpr BitField all_engines{31};
constexpr u32 broadcast = all_arrays.mask() | all_instances.mask() | all_engines.mask();
}  // namespace gfx_index

namespace perfmon {
constexpr BitField state{3, 0};
constexpr BitField spm_state{7, 4};
constexpr BitField sample{10};
enum State : u32 { reset = 0, start = 1 };
}  // namespace perfmon

constexpr BitField select_event{8, 0};
constexpr BitField select_spm_mode{23, 20};
constexpr BitField compute_stage{6};

constexpr u32 waves_event = 4;
constexpr u32 ta_busy_event = 15;

struct InstructionEvent {
  shader::Unit unit;
  u32 gfx11;
  u32 gfx12;
};

constexpr std::array<InstructionEvent, 5> instruction_events{{
    {shader::Unit::branch, 49, 40},
    {shader::Unit::lds, 57, 45},
    {shader::Unit::salu, 58, 46},
    {shader::Unit::smem, 59, 47},
    {shader::Unit::valu, 62, 50},
}};

}  // namespace

Counters::Counters(const Profile& profile, const GpuOptions& options, Memory& spm_memory)
    : gfx12_(profile.generation == Generation::gfx12), spm_(profile, options, spm_memory) {
  for (const WgpPosition& position : list_wgps(profile)) wgps_.push_back({position});
}

bool Counters::is_addressed(const WgpPosition& wgp, u32 index) const {
  using namespace gfx_index;
  return (all_engines.is_set(index) || engine.of(index) == wgp.engine) &&
         (all_arrays.is_set(index) || array.of(index) == wgp.array) &&
         (all_instances.is_set(index) || side_and_wgp.of(index) == wgp.index);
}

bool Counters::write(u32 address, u32 value) {
  if (address == grbm_gfx_index) {
    gfx_index_ = value;
    return true;
  }
  if (address == cp_perfmon_cntl) {
    control(value);
  } else if (address == sq_perfcounter_ctrl) {
    stages_ = value;
  } else if (address - sq_select < selects) {
    for (Wgp& wgp : wgps_) {
      if (is_addressed(wgp.position, gfx_index_)) wgp.select[address - sq_select] = value;
    }
  } else {
    for (Wgp& wgp : wgps_) {
      for (std::size_t slot = 0; slot < ta_selects.size(); ++slot) {
        if (address == ta_selects[slot] && is_addressed(wgp.position, gfx_index_))
          wgp.ta[slot].select = value;
      }
    }
    const bool all = gfx_index::all_engines.is_set(gfx_index_);
    spm_.write(address, value, all ? ~0U : 1U << gfx_index::engine.of(gfx_index_));
  }
  return address >= first_control && address < control_end;
}

std::optional<u32> Counters::read(u32 address) const {
  if (address == grbm_gfx_index) return gfx_index_;
  if (address < first_result || address >= first_control) return std::nullopt;
  const Wgp* const wgp = wgp_to_read();
  if (wgp == nullptr) return 0;
  if (const u32 word = address - ta_result; word < 2 * wgp->ta.size()) {
    constexpr u32 cus_per_wgp = 2;
    if (gfx_index::block_in_wgp.of(gfx_index_) >= cus_per_wgp) return 0;
    return low_half(wgp->ta[word / 2].sampled >> (word % 2 * 32));
  }
  const u32 select = address - sq_result;
  return select < selects && select % 2 == 0 ? wgp->sampled[select] : 0;
}

// A read cannot be broadcast: it goes by the index fields alone.
const Counters::Wgp* Counters::wgp_to_read() const {
  for (const Wgp& wgp : wgps_) {
    if (is_addressed(wgp.position, gfx_index_ & ~gfx_index::broadcast)) return &wgp;
  }
  return nullptr;
}

void Counters::control(u32 value) {
  const u32 state = perfmon::state.of(value);
  const u32 spm_state = perfmon::spm_state.of(value);
  // Hardware goes on sampling while the queue idles, so the last counts are not lost.
  if (streaming_ && spm_state != perfmon::start) stream_sample();
  if (!streaming_ && spm_state == perfmon::start) spm_.start();
  counting_ = state == perfmon::start;
  streaming_ = spm_state == perfmon::start;
  for (Wgp& wgp : wgps_) {
    if (state == perfmon::reset) wgp.running = wgp.sampled = {};
    if (perfmon::sample.is_set(value)) wgp.sampled = wgp.running;
    for (TaCounter& counter : wgp.ta) {
      if (state == perfmon::reset) counter.running = counter.sampled = 0;
      if (perfmon::sample.is_set(value)) counter.sampled = counter.running;
    }
  }
}

void Counters::release_vmid() { spm_.release_vmid(streaming_); }

void Counters::count(u32 wgp_index, u32 event, u64 amount) {
  if (!clocked_ || !compute_stage.is_set(stages_)) return;
  Wgp& wgp = wgps_[wgp_index];
  for (u32 select = 0; select < selects; ++select) {
    if (select_event.of(wgp.select[select]) != event) continue;
    const bool streams = select_spm_mode.is_set(wgp.select[select]);
    if (counting_ && !streams) wgp.running[select] += low_half(amount);
    if (streaming_ && streams) wgp.streamed[select] += low_half(amount);
  }
}

void Counters::count_waves(u32 wgp, u32 waves) { count(wgp, waves_event, waves); }

void Counters::count_instructions(u32 wgp, const shader::InstructionCounts& counts) {
  for (const InstructionEvent& event : instruction_events) {
    count(wgp, gfx12_ ? event.gfx12 : event.gfx11, counts[event.unit]);
  }
  for (TaCounter& counter : wgps_[wgp].ta) {
    if (!clocked_ || !counting_ || select_event.of(counter.select) != ta_busy_event) continue;
    counter.running += counts[shader::Unit::vmem_load] + counts[shader::Unit::vmem_store];
  }
  if (!streaming_) return;
  // There are no cycles here, so instructions stand for the shader clock.
  since_sample_ += counts.total();
  if (since_sample_ >= spm_.interval()) stream_sample();
}

void Counters::stream_sample() {
  spm_.sample([&](const WgpPosition& wanted, u32 select) -> u32 {
    const auto wgp = std::ranges::find(wgps_, wanted, &Wgp::position);
    return wgp != wgps_.end() && select < selects ? wgp->streamed[select] : 0;
  });
  for (Wgp& wgp : wgps_) wgp.streamed = {};
  since_sample_ = 0;
}

}  // namespace sim
