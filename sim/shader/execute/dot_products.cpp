// Dot products within a lane.
#include "shader/decode/table.hpp"
#include "shader/execute/lane_kernel.hpp"

namespace sim::shader {
namespace {

template <class Result, class T>
Result dot2(Pair<T> a, Pair<T> b, Result sum) {
  return static_cast<Result>(double{sum} + double{a.low} * b.low + double{a.high} * b.high);
}

// The parameter's low two bits say which of the factors are signed.
template <class Result, unsigned Width>
Exact<Result> dot_integers(u32 a, u32 b, Result sum, Parameter signs) {
  const auto element = [](u32 word, unsigned low, bool is_signed) {
    const u32 value = bits(word, low + Width - 1, low);
    return is_signed ? sign_extend(value, Width) : i64{value};
  };
  i64 total = sum;
  for (unsigned low = 0; low < 32; low += Width) {
    total += element(a, low, bit(signs.value, 0)) * element(b, low, bit(signs.value, 1));
  }
  return {total};
}

template <class A, class B>
float dot_bytes(u32 a, u32 b, float sum) {
  double total = sum;
  for (unsigned low = 0; low < 32; low += 8)
    total += from_bits<A>(a >> low) * from_bits<B>(b >> low);
  return static_cast<float>(total);
}

}  // namespace

void define_dot_products(Table& table) {
  const Semantics& halves = each_lane<dot2<float, Half>>;
  const Semantics& brain_floats = each_lane<dot2<float, BrainFloat>>;
  table.add("v_dot2_f32_f16", vop3p(19), halves);
  table.add("v_dot2_f32_bf16", vop3p(26), brain_floats);
  table.add("v_dot2acc_f32_f16", vop2(2).gfx11(), halves.with(Form::accumulate));
  table.add("v_dual_dot2acc_f32_f16", vopd(12), halves.with(Form::accumulate));
  table.add("v_dual_dot2acc_f32_bf16", vopd(13), brain_floats.with(Form::accumulate));
  table.add("v_dot2_f16_f16", vop3(614), each_lane<dot2<Half, Half>>);
  table.add("v_dot2_bf16_bf16", vop3(615), each_lane<dot2<BrainFloat, BrainFloat>>);
  table.add("v_dot4_i32_iu8", vop3p(22), each_lane<dot_integers<i32, 8>>.with(Form::signs_in_neg));
  table.add("v_dot4_u32_u8", vop3p(23), each_lane<dot_integers<u32, 8>>);
  table.add("v_dot8_i32_iu4", vop3p(24), each_lane<dot_integers<i32, 4>>.with(Form::signs_in_neg));
  table.add("v_dot8_u32_u4", vop3p(25), each_lane<dot_integers<u32, 4>>);
  table.add("v_dot4_f32_fp8_bf8", vop3p(36).gfx12(), each_lane<dot_bytes<Fp8, Bf8>>);
  table.add("v_dot4_f32_bf8_fp8", vop3p(37).gfx12(), each_lane<dot_bytes<Bf8, Fp8>>);
  table.add("v_dot4_f32_fp8_fp8", vop3p(38).gfx12(), each_lane<dot_bytes<Fp8, Fp8>>);
  table.add("v_dot4_f32_bf8_bf8", vop3p(39).gfx12(), each_lane<dot_bytes<Bf8, Bf8>>);
}

}  // namespace sim::shader
