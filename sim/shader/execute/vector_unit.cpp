#include "shader/execute/vector_unit.hpp"

#include "shader/execute/modifiers.hpp"

namespace sim::shader {
namespace {

u32 field_of(const Operand& result) {
  if (result.type == Type::b8) return 0xFFU << result.shift;
  return is_narrow(result.type) ? 0xFFFFU << result.shift : ~0U;
}

bool is_modified(const Operand& source) {
  return source.shift != 0 || source.high_shift != 16 || source.widen || source.clear_sign != 0 ||
         source.flip_sign != 0;
}

bool needs_float_mode(const Wave& wave, const Instruction& instruction) {
  const Semantics& semantics = instruction.semantics();
  if (!semantics.uses_float_mode) return false;
  return !has_ordinary_floats(wave) || semantics.denormals == Denormals::flushed;
}

void apply_modifiers(const Operand& source, LaneResults& values) {
  const unsigned shift = source.shift;
  const unsigned high_shift = source.high_shift;
  if (is_pair(source.type)) {
    for (u32& value : values.low) value = join_halves(value >> shift, value >> high_shift);
  } else if (shift != 0) {
    for (u32& value : values.low) value >>= shift;
  }
  if (source.widen) widen_halves(values.low);
  const u32 keep = ~source.clear_sign;
  const u32 flip = source.flip_sign;
  for (u32& value : is_wide(source.type) ? values.high : values.low) value = (value & keep) ^ flip;
}

// Inactive lanes repeat an active one, so that whatever they hold raises no exception.
void hide_inactive_lanes(Row& values, u32 active) {
  Row filler;
  fill_row(filler.data(), values[*SetBits(active)]);
  merge_row(values.data(), filler.data(), ~active);
}

// One pass over 32 lanes.
class Pass {
 public:
  Pass(Context& context, const Instruction& instruction, unsigned first_lane, u32 active)
      : context_(context), instruction_(instruction) {
    in_.active = active;
    in_.parameter = instruction.parameter;
    in_.first_lane = first_lane;
  }

  // Returns the lanes' bits of the mask result.
  u32 run() {
    const Semantics& semantics = instruction_.semantics();
    const bool float_mode = needs_float_mode(context_.wave, instruction_);
    const bool exposed = semantics.uses_float_mode && semantics.computes_every_lane;
    fetch_sources();
    if (instruction_.modifies_sources || float_mode || (exposed && in_.active != whole_row)) {
      prepare_sources(float_mode, exposed);
      if (in_.active == 0) return 0;
    }
    const bool finishes_result =
        float_mode || instruction_.clamp || instruction_.output_scale != OutputScale::none;
    const u32 mask = finishes_result ? run_with_float_mode(context_.wave, instruction_, in_, out_)
                                     : instruction_.kernel(in_, &out_);
    write_result();
    return mask & in_.active;
  }

 private:
  u32* row_of(unsigned vgpr) { return context_.wave.vgpr[vgpr].data() + in_.first_lane; }

  void fetch_sources() {
    for (unsigned i = 0; i < max_sources && instruction_.source[i].present(); ++i) {
      const Operand& source = instruction_.source[i];
      if (source.type == Type::mask) {
        in_.mask = static_cast<u32>(context_.read(source) >> in_.first_lane);
        return;  // A mask is always the last source.
      }
      if (i == copies_.size()) return;
      if (source.is_vgpr()) {
        in_.low[i] = row_of(source.index);
        in_.high[i] = in_.low[i] + max_lanes;
        continue;
      }
      const u64 value = context_.read(source);
      fill_row(copies_[i].low.data(), low_word(value));
      if (is_wide(source.type)) fill_row(copies_[i].high.data(), high_word(value));
      use_copy(i);
    }
  }

  void use_copy(unsigned source) {
    in_.low[source] = copies_[source].low.data();
    in_.high[source] = copies_[source].high.data();
  }

  void prepare_sources(bool float_mode, bool exposed) {
    for (unsigned i = 0; i < copies_.size(); ++i) {
      const Operand& source = instruction_.source[i];
      if (!source.present() || source.type == Type::mask) return;
      LaneResults& values = copies_[i];
      const bool wide = is_wide(source.type);
      if (source.is_vgpr()) {
        copy_row(values.low.data(), in_.low[i]);
        if (wide) copy_row(values.high.data(), in_.high[i]);
        use_copy(i);
      }
      if (i == 0 && instruction_.dpp) {
        in_.active = apply_dpp(*instruction_.dpp, values.low, in_.active, in_.first_lane);
        if (in_.active == 0) return;
      }
      if (is_modified(source)) apply_modifiers(source, values);
      if (float_mode) condition_source(context_.wave, instruction_, source.type, values);
      if (exposed && in_.active != whole_row) {
        hide_inactive_lanes(values.low, in_.active);
        if (wide) hide_inactive_lanes(values.high, in_.active);
      }
    }
  }

  void write_result() {
    const Operand& result = instruction_.result;
    if (!result.is_vgpr()) {
      if (result.present()) context_.write(result, out_.low[0]);
      return;
    }
    u32* low = row_of(result.index);
    if (in_.active == whole_row && !is_narrow(result.type)) {
      copy_row(low, out_.low.data());
      if (result.dwords == 2) copy_row(low + max_lanes, out_.high.data());
    } else {
      merge_row(low, out_.low.data(), in_.active, field_of(result), result.shift);
      if (result.dwords == 2) merge_row(low + max_lanes, out_.high.data(), in_.active);
    }
  }

  Context& context_;
  const Instruction& instruction_;
  LaneInputs in_;
  std::array<LaneResults, 3> copies_;
  LaneResults out_;
};

// Scalar float instructions share the kernels: they are one lane, whatever EXEC says.
bool is_scalar(const Instruction& instruction) {
  return instruction.unit == Unit::salu || instruction.semantics().form == Form::scalar_result;
}

void execute_lanes(Context& context, const Instruction& instruction) {
  u64 remaining = is_scalar(instruction) ? 1 : context.wave.exec();
  u64 mask = 0;
  for (unsigned first_lane = 0; remaining != 0; first_lane += row_lanes, remaining >>= row_lanes) {
    if (low_word(remaining) == 0) continue;
    mask |= u64{Pass(context, instruction, first_lane, low_word(remaining)).run()} << first_lane;
  }
  if (instruction.mask_result.present()) context.write(instruction.mask_result, mask);
}

// Whether the decoder has already settled all that a Pass would work out.
bool is_plain(const Instruction& instruction) {
  const Semantics& semantics = instruction.semantics();
  const Operand& result = instruction.result;
  return semantics.computes_every_lane && !instruction.modifies_sources && !instruction.clamp &&
         instruction.output_scale == OutputScale::none && !is_scalar(instruction) &&
         semantics.denormals != Denormals::flushed && semantics.adjust == nullptr &&
         (semantics.result == Type::none || (result.is_vgpr() && !is_narrow(result.type))) &&
         !instruction.source[3].present();
}

bool reads_result_of(const Instruction& reader, const Instruction& writer) {
  return std::ranges::any_of(reader.source, [&writer](const Operand& source) {
    return source.is_vgpr() && source.index == writer.result.index;
  });
}

void execute_in_turn(Context& context, const Instruction& instruction) {
  for (const Instruction& part : instruction.parts) part.execute(context, part);
}

void execute_at_once(Context& context, const Instruction& instruction) {
  const Instruction& first = instruction.parts[0];
  const Instruction& second = instruction.parts[1];
  // Hold the first result back until the second part has read the old value.
  VectorRegister& shared = context.wave.vgpr[first.result.index];
  VectorRegister held = shared;
  first.execute(context, first);
  std::swap(held, shared);
  second.execute(context, second);
  const u32 field = field_of(first.result);
  for (unsigned lane = 0; lane < max_lanes; ++lane) {
    shared[lane] = (shared[lane] & ~field) | (held[lane] & field);
  }
}

}  // namespace

[[gnu::noinline]] Handler vector_unit() { return HandlerVersions<execute_lanes>::best(); }

void bind_to_vector_unit(Instruction& instruction) {
  const Semantics& semantics = instruction.semantics();
  const bool saturates = instruction.clamp && semantics.saturating_kernel != nullptr;
  instruction.kernel = saturates ? semantics.saturating_kernel : for_this_host(semantics.kernels);
  instruction.modifies_sources =
      instruction.dpp || std::ranges::any_of(instruction.source, is_modified);
  if (instruction.execute != nullptr) return;
  instruction.is_straight = semantics.adjust == nullptr;
  instruction.execute =
      is_plain(instruction) ? for_this_host(semantics.plain_handlers) : vector_unit();
}

Handler handler_for_parts(const Instruction& instruction) {
  return reads_result_of(instruction.parts[1], instruction.parts[0]) ? execute_at_once
                                                                     : execute_in_turn;
}

}  // namespace sim::shader
