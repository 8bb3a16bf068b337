#include "shader/execute/modifiers.hpp"

#include "shader/execute/float_environment.hpp"

namespace sim::shader {
namespace {

// MODE has one setting for floats, and one that halves and doubles share.
unsigned mode_field(const Mode& mode, Type type, unsigned first_bit) {
  return (mode.float_mode >> (first_bit + (type == Type::f32 ? 0 : 2))) & 3;
}

enum class Side : u8 { input, output };

bool flushes(const Mode& mode, const Semantics& semantics, Type type, Side side) {
  if (semantics.denormals != Denormals::by_mode) return semantics.denormals == Denormals::flushed;
  return !bit(mode_field(mode, type, 4), static_cast<unsigned>(side));
}

template <class T, class Change>
void change_values(LaneResults& values, u32 lanes, Change change) {
  for (unsigned lane : SetBits(lanes)) {
    const u64 word =
        sizeof(T) == 8 ? join_words(values.low[lane], values.high[lane]) : values.low[lane];
    lane_kernel::store_value(change(from_bits<T>(word)), values, lane);
  }
}

template <class Change>
void change_floats(Type type, LaneResults& values, u32 lanes, Change change) {
  if (type == Type::f16) change_values<Half>(values, lanes, change);
  if (type == Type::f32) change_values<float>(values, lanes, change);
  if (type == Type::f64) change_values<double>(values, lanes, change);
}

// The output modifier knows neither denormals nor negative zero, so hardware ignores it where
// MODE asks for them.
bool allows_output_scale(const Wave& wave, Type type) {
  const bool ieee = wave.mode.ieee && wave.generation != Generation::gfx12;
  return !ieee && !bit(mode_field(wave.mode, type, 4), static_cast<unsigned>(Side::output));
}

template <class T>
T scaled(T value, OutputScale scale) {
  constexpr std::array<float, 4> factors{1, 2, 4, 0.5};
  const T product = flushed(static_cast<T>(value * factors[static_cast<u8>(scale)]));
  return is_zero(product) ? from_bits<T>(0) : product;
}

template <class T>
T clamped(T value, bool nan_becomes_zero) {
  if (is_nan(value)) return nan_becomes_zero ? from_bits<T>(0) : value;
  if (is_negative(value)) return from_bits<T>(0);
  return min_number(value, static_cast<T>(1));
}

}  // namespace

u32 apply_dpp(const Dpp& dpp, Row& values, u32 exec, unsigned first_lane) {
  const Row original = values;
  u32 writing = exec & static_cast<u32>(dpp.enabled_lanes >> first_lane);
  for (unsigned lane = 0; lane < row_lanes; ++lane) {
    const unsigned within_row = dpp.source_lane[lane % 16];
    const unsigned source = (lane & 16) | (within_row & 15);
    const bool found = within_row != Dpp::outside && (dpp.fetch_inactive || bit(exec, source));
    values[lane] = found ? original[source] : 0;
    if (!found && !dpp.zero_if_missing) writing &= ~lane_bit[lane];
  }
  return writing;
}

void widen_halves(Row& values) {
  for (u32& value : values) value = to_bits<float>(from_bits<Half>(value));
}

void condition_source(const Wave& wave, const Instruction& instruction, Type type,
                      LaneResults& values) {
  const Semantics& semantics = instruction.semantics();
  if (semantics.denormals == Denormals::kept) return;
  if (flushes(wave.mode, semantics, type, Side::input)) {
    change_floats(type, values, whole_row, [](auto value) { return flushed(value); });
  }
  if (wave.generation != Generation::gfx12 && !wave.mode.ieee) {
    change_floats(type, values, whole_row,
                  [](auto value) { return is_nan(value) ? quieted(value) : value; });
  }
}

u32 run_with_float_mode(const Wave& wave, const Instruction& instruction, const LaneInputs& in,
                        LaneResults& out) {
  const Type type = instruction.result.type;
  if (!is_float(type)) return instruction.kernel(in, &out);

  const RoundingScope rounding(static_cast<Rounding>(mode_field(wave.mode, type, 0)));
  const u32 mask = instruction.kernel(in, &out);
  const OutputScale scale = instruction.output_scale;
  if (scale != OutputScale::none && allows_output_scale(wave, type)) {
    change_floats(type, out, in.active, [scale](auto value) { return scaled(value, scale); });
  }
  if (instruction.clamp) {
    const bool nan_becomes_zero = wave.mode.dx10_clamp || wave.generation == Generation::gfx12;
    change_floats(type, out, in.active,
                  [=](auto value) { return clamped(value, nan_becomes_zero); });
  }
  if (flushes(wave.mode, instruction.semantics(), type, Side::output)) {
    change_floats(type, out, in.active, [](auto value) { return flushed(value); });
  }
  return mask;
}

}  // namespace sim::shader
