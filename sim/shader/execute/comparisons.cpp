// Vector comparisons, and the scalar unit's float ones.
#include "shader/decode/table.hpp"
#include "shader/execute/integer_operations.hpp"
#include "shader/execute/lane_kernel.hpp"

namespace sim::shader {
namespace {

// In the order of their sets of relations.
constexpr std::array float_tests{"f", "lt",  "eq",  "le",  "gt",  "lg",  "ge",  "o",
                                 "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "t"};
constexpr std::array integer_tests{"f", "lt", "eq", "le", "gt", "ne", "ge", "t"};

// Integer arithmetic, because the host's comparison would flag a quiet NaN as invalid.
template <class T>
Bit compare_floats(T a, T b, Parameter accepted) {
  const auto key = [](T value) {
    const auto size = static_cast<std::make_signed_t<BitsOf<T>>>(magnitude(value));
    return is_negative(value) ? -size : size;
  };
  if (is_nan(a) || is_nan(b)) return {(accepted.value & op::relation::unordered) != 0};
  return op::compare(key(a), key(b), accepted);
}

// The mask's bits are the two NaNs, then the numbers from negative to positive infinity.
template <class T, class Mask>
Bit is_in_class(T value, Mask classes) {
  if (is_nan(value)) return {bit(classes, is_signalling(value) ? 0 : 1)};
  unsigned size = is_zero(value) ? 0 : 1;
  if (biased_exponent(value) != 0) size = is_infinite(value) ? 3 : 2;
  return {bit(classes, is_negative(value) ? 5 - size : 6 + size)};
}

void add_with_exec_form(Table& table, const std::string& name, Opcode opcode,
                        const Semantics& semantics) {
  table.add("v_cmp_" + name, opcode, semantics);
  opcode.number += 128;
  table.add("v_cmpx_" + name, opcode, semantics.with(Form::writes_exec));
}

// Only gfx11 has the tests that always fail or always hold, and not for 16-bit integers.
void add_tests(Table& table, std::span<const char* const> tests, const std::string& type,
               unsigned first_opcode, const Semantics& semantics) {
  for (u32 accepted = 0; accepted < tests.size(); ++accepted) {
    const bool trivial = accepted == 0 || accepted == tests.size() - 1;
    if (trivial && semantics.sources[0] == Type::b16) continue;
    const Opcode opcode = vopc(first_opcode + accepted);
    add_with_exec_form(table, tests[accepted] + ("_" + type), trivial ? opcode.gfx11() : opcode,
                       semantics.with_parameter(accepted));
  }
}

void add_scalar_tests(Table& table, const std::string& type, unsigned first_opcode,
                      const Semantics& semantics) {
  for (u32 accepted = 1; accepted < float_tests.size() - 1; ++accepted) {
    table.add("s_cmp_" + (float_tests[accepted] + ("_" + type)),
              sopc(first_opcode + accepted).since_gfx11_5(), semantics.with_parameter(accepted));
  }
}

}  // namespace

void define_comparisons(Table& table) {
  add_tests(table, float_tests, "f16", 0, each_lane<compare_floats<Half>>);
  add_tests(table, float_tests, "f32", 16, vectorised<compare_floats<float>>);
  add_tests(table, float_tests, "f64", 32, each_lane<compare_floats<double>>);
  add_tests(table, integer_tests, "i16", 48, each_lane<op::compare<i16>>);
  add_tests(table, integer_tests, "u16", 56, each_lane<op::compare<u16>>);
  add_tests(table, integer_tests, "i32", 64, vectorised<op::compare<i32>>);
  add_tests(table, integer_tests, "u32", 72, vectorised<op::compare<u32>>);
  add_tests(table, integer_tests, "i64", 80, vectorised<op::compare<i64>>);
  add_tests(table, integer_tests, "u64", 88, vectorised<op::compare<u64>>);
  add_with_exec_form(table, "class_f16", vopc(125),
                     each_lane<is_in_class<Half, u16>>.with(Denormals::kept));
  add_with_exec_form(table, "class_f32", vopc(126),
                     each_lane<is_in_class<float, u32>>.with(Denormals::kept));
  add_with_exec_form(table, "class_f64", vopc(127),
                     each_lane<is_in_class<double, u32>>.with(Denormals::kept));
  add_scalar_tests(table, "f32", 64, vectorised<compare_floats<float>>);
  add_scalar_tests(table, "f16", 80, each_lane<compare_floats<Half>>);
}

}  // namespace sim::shader
