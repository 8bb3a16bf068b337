// Float sums, products, minima and maxima, in the vector and scalar units.
#include "shader/decode/table.hpp"
#include "shader/execute/lane_kernel.hpp"

namespace sim::shader {
namespace {

template <class T>
T add(T a, T b) {
  return static_cast<T>(a + b);
}

template <class T>
T subtract(T a, T b) {
  return static_cast<T>(a - b);
}

template <class T>
T subtract_reversed(T a, T b) {
  return subtract(b, a);
}

template <class T>
T multiply(T a, T b) {
  return static_cast<T>(a * b);
}

template <class T>
T fused(T a, T b, T c) {
  return std::fma(a, b, c);
}

// In double, the result is exact wherever its rounding could be in doubt.
Half fused_half(Half a, Half b, Half c) { return Half(double{a} * double{b} + double{c}); }
Half fused_to_half(float a, float b, float c) { return Half(std::fma(a, b, c)); }

// In Direct3D 9, zero times anything is zero.
float multiply_dx9(float a, float b) { return is_zero(a) || is_zero(b) ? 0 : a * b; }
float fused_dx9(float a, float b, float c) { return is_zero(a) || is_zero(b) ? c : fused(a, b, c); }

float multiply_for_lighting(float a, float b, float c) {
  constexpr float lowest = std::numeric_limits<float>::lowest();
  return std::isgreater(b, lowest) && std::isgreater(c, 0.0F) ? multiply_dx9(a, b) : lowest;
}

// The three ways in which minima and maxima treat a NaN.
enum class Nans : u8 {
  signalling_wins,  // gfx11
  lose,             // gfx12's _num
  win,              // gfx12's minimum and maximum
};

template <Nans Rule, class T>
T unless_nan_wins(T a, T b, T otherwise) {
  if (Rule == Nans::lose) return otherwise;
  if (is_signalling(a)) return quieted(a);
  if (is_signalling(b)) return quieted(b);
  if (Rule == Nans::win && is_nan(a)) return a;
  return Rule == Nans::win && is_nan(b) ? b : otherwise;
}

template <Nans Rule, class T>
struct Extremes {
  static T min(T a, T b) { return unless_nan_wins<Rule>(a, b, min_number(a, b)); }
  static T max(T a, T b) { return unless_nan_wins<Rule>(a, b, max_number(a, b)); }
  static T min3(T a, T b, T c) { return min(min(a, b), c); }
  static T max3(T a, T b, T c) { return max(max(a, b), c); }
  static T min_then_max(T a, T b, T c) { return max(min(a, b), c); }
  static T max_then_min(T a, T b, T c) { return min(max(a, b), c); }
  static T median(T a, T b, T c) {
    if (is_nan(a) || is_nan(b) || is_nan(c)) return min3(a, b, c);
    const T largest = max3(a, b, c);
    if (largest == a) return max(b, c);
    return largest == b ? max(a, c) : max(a, b);
  }
};

// The face of a cube map that a direction points at, and the place on that face.
struct CubeFace {
  float id;
  float s;
  float t;
  float twice_major_axis;
};

CubeFace cube_face(float x, float y, float z) {
  const auto at_least = [](float a, float b) {
    return std::isgreaterequal(std::abs(a), std::abs(b));
  };
  if (at_least(z, x) && at_least(z, y)) {
    return std::isless(z, 0.0F) ? CubeFace{5, -x, -y, 2 * z} : CubeFace{4, x, -y, 2 * z};
  }
  if (at_least(y, x)) {
    return std::isless(y, 0.0F) ? CubeFace{3, x, -z, 2 * y} : CubeFace{2, x, z, 2 * y};
  }
  return std::isless(x, 0.0F) ? CubeFace{1, z, -y, 2 * x} : CubeFace{0, -z, -y, 2 * x};
}

template <float CubeFace::* Part>
float cube(float x, float y, float z) {
  return cube_face(x, y, z).*Part;
}

// One operation as VOP2 and as half of a VOPD.
void add_dual(Table& table, const std::string& stem, unsigned opcode, unsigned dual_opcode,
              const Semantics& semantics) {
  table.add("v_" + stem, vop2(opcode), semantics);
  table.add("v_dual_" + stem, vopd(dual_opcode), semantics);
}

void define_f32(Table& table) {
  const Semantics& fma = vectorised<fused<float>>;
  add_dual(table, "add_f32", 3, 4, vectorised<add<float>>);
  add_dual(table, "sub_f32", 4, 5, vectorised<subtract<float>>);
  add_dual(table, "subrev_f32", 5, 6, vectorised<subtract_reversed<float>>);
  add_dual(table, "mul_dx9_zero_f32", 7, 7, each_lane<multiply_dx9>);
  add_dual(table, "mul_f32", 8, 3, vectorised<multiply<float>>);
  add_dual(table, "fmac_f32", 43, 0, fma.with(Form::accumulate));
  add_dual(table, "fmamk_f32", 44, 2, fma.with(Form::literal_factor));
  add_dual(table, "fmaak_f32", 45, 1, fma.with(Form::literal_addend));
  table.add("v_fma_f32", vop3(531), fma);
  table.add("v_fmac_dx9_zero_f32", vop2(6).gfx11(), each_lane<fused_dx9>.with(Form::accumulate));
  table.add("v_fma_dx9_zero_f32", vop3(521), each_lane<fused_dx9>);
  table.add("v_mullit_f32", vop3(536), each_lane<multiply_for_lighting>);
  table.add("v_cubeid_f32", vop3(524), each_lane<cube<&CubeFace::id>>);
  table.add("v_cubesc_f32", vop3(525), each_lane<cube<&CubeFace::s>>);
  table.add("v_cubetc_f32", vop3(526), each_lane<cube<&CubeFace::t>>);
  table.add("v_cubema_f32", vop3(527), each_lane<cube<&CubeFace::twice_major_axis>>);

  table.add("s_add_f32", sop2(64).since_gfx11_5(), vectorised<add<float>>);
  table.add("s_sub_f32", sop2(65).since_gfx11_5(), vectorised<subtract<float>>);
  table.add("s_mul_f32", sop2(68).since_gfx11_5(), vectorised<multiply<float>>);
  table.add("s_fmaak_f32", sop2(69).since_gfx11_5(), fma.with(Form::literal_addend));
  table.add("s_fmamk_f32", sop2(70).since_gfx11_5(), fma.with(Form::literal_factor));
  table.add("s_fmac_f32", sop2(71).since_gfx11_5(), fma.with(Form::accumulate));
}

void define_f64(Table& table) {
  table.add("v_add_f64", vop3(807).gfx11(), vectorised<add<double>>);
  table.add("v_add_f64", vop2(2).gfx12(), vectorised<add<double>>);
  table.add("v_mul_f64", vop3(808).gfx11(), vectorised<multiply<double>>);
  table.add("v_mul_f64", vop2(6).gfx12(), vectorised<multiply<double>>);
  table.add("v_fma_f64", vop3(532), vectorised<fused<double>>);
}

void define_f16(Table& table) {
  const Semantics& fma = each_lane<fused_half>;
  table.add("v_add_f16", vop2(50), each_lane<add<Half>>);
  table.add("v_sub_f16", vop2(51), each_lane<subtract<Half>>);
  table.add("v_subrev_f16", vop2(52), each_lane<subtract_reversed<Half>>);
  table.add("v_mul_f16", vop2(53), each_lane<multiply<Half>>);
  table.add("v_fmac_f16", vop2(54), fma.with(Form::accumulate));
  table.add("v_fmamk_f16", vop2(55), fma.with(Form::literal_factor));
  table.add("v_fmaak_f16", vop2(56), fma.with(Form::literal_addend));
  table.add("v_fma_f16", vop3(584), fma);

  table.add("v_pk_fmac_f16", vop2(60), fma.with(Form::packed_accumulate));
  table.add("v_pk_fma_f16", vop3p(14), fma.with(Form::packed));
  table.add("v_pk_add_f16", vop3p(15), each_lane<add<Half>>.with(Form::packed));
  table.add("v_pk_mul_f16", vop3p(16), each_lane<multiply<Half>>.with(Form::packed));
  table.add("v_fma_mix_f32", vop3p(32), vectorised<fused<float>>.with(Form::mixed));
  table.add("v_fma_mixlo_f16", vop3p(33), each_lane<fused_to_half>.with(Form::mixed));
  table.add("v_fma_mixhi_f16", vop3p(34),
            each_lane<fused_to_half>.with(Form::mixed).with_parameter(16));

  table.add("s_add_f16", sop2(73).since_gfx11_5(), each_lane<add<Half>>);
  table.add("s_sub_f16", sop2(74).since_gfx11_5(), each_lane<subtract<Half>>);
  table.add("s_mul_f16", sop2(77).since_gfx11_5(), each_lane<multiply<Half>>);
  table.add("s_fmac_f16", sop2(78).since_gfx11_5(), fma.with(Form::accumulate));
}

void define_gfx11_extremes(Table& table) {
  using F16 = Extremes<Nans::signalling_wins, Half>;
  using F32 = Extremes<Nans::signalling_wins, float>;
  using F64 = Extremes<Nans::signalling_wins, double>;
  const auto add = [&table](const char* name, Opcode opcode, const Semantics& semantics) {
    opcode.last = Generation::gfx11_5;
    table.add(name, opcode, semantics);
  };
  add("v_min_f32", vop2(15), vectorised<F32::min>);
  add("v_max_f32", vop2(16), vectorised<F32::max>);
  add("v_dual_min_f32", vopd(11), vectorised<F32::min>);
  add("v_dual_max_f32", vopd(10), vectorised<F32::max>);
  add("s_min_f32", sop2(66).since_gfx11_5(), vectorised<F32::min>);
  add("s_max_f32", sop2(67).since_gfx11_5(), vectorised<F32::max>);
  add("v_min3_f32", vop3(537), each_lane<F32::min3>);
  add("v_max3_f32", vop3(540), each_lane<F32::max3>);
  add("v_med3_f32", vop3(543), each_lane<F32::median>);
  add("v_maxmin_f32", vop3(606), each_lane<F32::max_then_min>);
  add("v_minmax_f32", vop3(607), each_lane<F32::min_then_max>);
  add("v_min_f64", vop3(809), each_lane<F64::min>);
  add("v_max_f64", vop3(810), each_lane<F64::max>);
  add("v_min_f16", vop2(58), each_lane<F16::min>);
  add("v_max_f16", vop2(57), each_lane<F16::max>);
  add("v_pk_min_f16", vop3p(17), each_lane<F16::min>.with(Form::packed));
  add("v_pk_max_f16", vop3p(18), each_lane<F16::max>.with(Form::packed));
  add("s_min_f16", sop2(75).since_gfx11_5(), each_lane<F16::min>);
  add("s_max_f16", sop2(76).since_gfx11_5(), each_lane<F16::max>);
  add("v_min3_f16", vop3(585), each_lane<F16::min3>);
  add("v_max3_f16", vop3(588), each_lane<F16::max3>);
  add("v_med3_f16", vop3(591), each_lane<F16::median>);
  add("v_maxmin_f16", vop3(608), each_lane<F16::max_then_min>);
  add("v_minmax_f16", vop3(609), each_lane<F16::min_then_max>);
}

void define_number_extremes(Table& table) {
  using F16 = Extremes<Nans::lose, Half>;
  using F32 = Extremes<Nans::lose, float>;
  using F64 = Extremes<Nans::lose, double>;
  table.add("v_min_num_f32", vop2(21).gfx12(), vectorised<F32::min>);
  table.add("v_max_num_f32", vop2(22).gfx12(), vectorised<F32::max>);
  table.add("v_dual_min_num_f32", vopd(11).gfx12(), vectorised<F32::min>);
  table.add("v_dual_max_num_f32", vopd(10).gfx12(), vectorised<F32::max>);
  table.add("s_min_num_f32", sop2(66).gfx12(), vectorised<F32::min>);
  table.add("s_max_num_f32", sop2(67).gfx12(), vectorised<F32::max>);
  table.add("v_min3_num_f32", vop3(553).gfx12(), each_lane<F32::min3>);
  table.add("v_max3_num_f32", vop3(554).gfx12(), each_lane<F32::max3>);
  table.add("v_med3_num_f32", vop3(561).gfx12(), each_lane<F32::median>);
  table.add("v_minmax_num_f32", vop3(616).gfx12(), each_lane<F32::min_then_max>);
  table.add("v_maxmin_num_f32", vop3(617).gfx12(), each_lane<F32::max_then_min>);
  table.add("v_min_num_f64", vop2(13).gfx12(), each_lane<F64::min>);
  table.add("v_max_num_f64", vop2(14).gfx12(), each_lane<F64::max>);
  table.add("v_min_num_f16", vop2(48).gfx12(), each_lane<F16::min>);
  table.add("v_max_num_f16", vop2(49).gfx12(), each_lane<F16::max>);
  table.add("v_pk_min_num_f16", vop3p(27).gfx12(), each_lane<F16::min>.with(Form::packed));
  table.add("v_pk_max_num_f16", vop3p(28).gfx12(), each_lane<F16::max>.with(Form::packed));
  table.add("s_min_num_f16", sop2(75).gfx12(), each_lane<F16::min>);
  table.add("s_max_num_f16", sop2(76).gfx12(), each_lane<F16::max>);
  table.add("v_min3_num_f16", vop3(555).gfx12(), each_lane<F16::min3>);
  table.add("v_max3_num_f16", vop3(556).gfx12(), each_lane<F16::max3>);
  table.add("v_med3_num_f16", vop3(562).gfx12(), each_lane<F16::median>);
  table.add("v_minmax_num_f16", vop3(618).gfx12(), each_lane<F16::min_then_max>);
  table.add("v_maxmin_num_f16", vop3(619).gfx12(), each_lane<F16::max_then_min>);
}

void define_propagating_extremes(Table& table) {
  using F16 = Extremes<Nans::win, Half>;
  using F32 = Extremes<Nans::win, float>;
  using F64 = Extremes<Nans::win, double>;
  table.add("v_minimum_f32", vop3(869).gfx12(), each_lane<F32::min>);
  table.add("v_maximum_f32", vop3(870).gfx12(), each_lane<F32::max>);
  table.add("s_minimum_f32", sop2(79).gfx12(), each_lane<F32::min>);
  table.add("s_maximum_f32", sop2(80).gfx12(), each_lane<F32::max>);
  table.add("v_minimum3_f32", vop3(557).gfx12(), each_lane<F32::min3>);
  table.add("v_maximum3_f32", vop3(558).gfx12(), each_lane<F32::max3>);
  table.add("v_minimummaximum_f32", vop3(620).gfx12(), each_lane<F32::min_then_max>);
  table.add("v_maximumminimum_f32", vop3(621).gfx12(), each_lane<F32::max_then_min>);
  table.add("v_minimum_f64", vop3(833).gfx12(), each_lane<F64::min>);
  table.add("v_maximum_f64", vop3(834).gfx12(), each_lane<F64::max>);
  table.add("v_minimum_f16", vop3(871).gfx12(), each_lane<F16::min>);
  table.add("v_maximum_f16", vop3(872).gfx12(), each_lane<F16::max>);
  table.add("v_pk_minimum_f16", vop3p(29).gfx12(), each_lane<F16::min>.with(Form::packed));
  table.add("v_pk_maximum_f16", vop3p(30).gfx12(), each_lane<F16::max>.with(Form::packed));
  table.add("s_minimum_f16", sop2(81).gfx12(), each_lane<F16::min>);
  table.add("s_maximum_f16", sop2(82).gfx12(), each_lane<F16::max>);
  table.add("v_minimum3_f16", vop3(559).gfx12(), each_lane<F16::min3>);
  table.add("v_maximum3_f16", vop3(560).gfx12(), each_lane<F16::max3>);
  table.add("v_minimummaximum_f16", vop3(622).gfx12(), each_lane<F16::min_then_max>);
  table.add("v_maximumminimum_f16", vop3(623).gfx12(), each_lane<F16::max_then_min>);
}

}  // namespace

void define_float_arithmetic(Table& table) {
  define_f32(table);
  define_f64(table);
  define_f16(table);
  define_gfx11_extremes(table);
  define_number_extremes(table);
  define_propagating_extremes(table);
}

}  // namespace sim::shader
