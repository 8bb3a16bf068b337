// WMMA, D = A * B + C on 16 x 16 tiles spread over the wave, and SWMMAC, where A is sparse.
#include "shader/decode/table.hpp"
#include "shader/execute/context.hpp"
#include "shader/execute/lane_kernel.hpp"

namespace sim::shader {
namespace {

constexpr unsigned tile = 16;
constexpr unsigned longest_depth = 64;

enum class Element : u8 { int4, int8, fp8, bf8, f16, bf16, f32, int32 };

constexpr unsigned width(Element element) {
  if (element == Element::int4) return 4;
  if (element <= Element::bf8) return 8;
  return element <= Element::bf16 ? 16 : 32;
}

constexpr bool is_integer(Element element) {
  return element == Element::int4 || element == Element::int8 || element == Element::int32;
}

struct Shape {
  unsigned depth_of_a() const { return sparse ? depth / 2 : depth; }

  Element a;
  Element b;
  Element sum;
  unsigned depth = 16;  // The columns of A and rows of B.
  bool sparse = false;  // A holds two of every four columns; the third source says which.
};

// Where an element is: a lane, and a bit position that runs on through consecutive VGPRs.
struct Place {
  unsigned lane;
  unsigned bit;
};

// Row `line` of A or column `line` of B is in every lane whose number is `line` modulo 16. gfx11
// repeats all of it in each; gfx12 deals it out in chunks. A wave64 splits each wave32 lane's
// share in two, unless that share is a single VGPR.
struct FactorLayout {
  FactorLayout(Target target, Element element, unsigned depth, unsigned chunk_bits)
      : element_bits(width(element)),
        total_bits(depth * element_bits),
        chunk_bits(std::min(chunk_bits, total_bits / 2)),
        groups(!target.is_gfx12() ? 1 : std::min(target.lanes / tile, total_bits / 32)) {}

  unsigned bits_per_lane() const { return total_bits / groups; }

  Place place(unsigned line, unsigned k) const {
    const unsigned position = k * element_bits;
    if (groups == 1) return {line, position};
    const unsigned chunk = position / chunk_bits;
    const unsigned in_wave32 = chunk / 2 * chunk_bits + position % chunk_bits;
    const unsigned group = chunk % 2 + 2 * (in_wave32 / bits_per_lane());
    return {line + tile * group, in_wave32 % bits_per_lane()};
  }

  unsigned element_bits;
  unsigned total_bits;
  unsigned chunk_bits;
  unsigned groups;
};

FactorLayout layout_of_a(Target target, const Shape& shape) {
  return {target, shape.a, shape.depth_of_a(), 64};
}

FactorLayout layout_of_b(Target target, const Shape& shape) {
  return {target, shape.b, shape.depth, shape.sparse ? 128U : 64U};
}

// gfx11 gives a 16-bit sum a whole VGPR, and OPSEL picks the half.
Place place_of_sum(Target target, Element element, unsigned row, unsigned column, bool high_half) {
  const unsigned groups = target.lanes / tile;
  if (!target.is_gfx12()) {
    return {column + tile * (row % groups), row / groups * 32 + (high_half ? 16 : 0)};
  }
  const unsigned rows_per_lane = tile / groups;
  const unsigned group = row / 8 + 2 * (row % 8 / rows_per_lane);
  return {column + tile * group, row % rows_per_lane * width(element)};
}

u32 read_bits(const Context& context, const Operand& operand, Place place, unsigned count) {
  const u32 word =
      operand.is_vgpr()
          ? context.wave.vgpr[operand.index + place.bit / 32][place.lane] >> place.bit % 32
          : low_word(context.read(operand));
  return bits(word, count - 1, 0);
}

// A double holds every element, and every integer sum, exactly.
double value_of(u32 pattern, Element element, bool is_signed) {
  switch (element) {
    case Element::fp8: return from_bits<Fp8>(pattern);
    case Element::bf8: return from_bits<Bf8>(pattern);
    case Element::f16: return from_bits<Half>(pattern);
    case Element::bf16: return from_bits<BrainFloat>(pattern);
    case Element::f32: return from_bits<float>(pattern);
    default: return static_cast<double>(is_signed ? sign_extend(pattern, width(element)) : pattern);
  }
}

u32 pattern_of(double value, Element element, bool clamp) {
  if (element == Element::f16) return to_bits(Half(value));
  if (element == Element::bf16) return to_bits(BrainFloat(value));
  if (element == Element::f32) return to_bits(static_cast<float>(value));
  const auto sum = static_cast<i64>(value);
  return static_cast<u32>(clamp ? saturate<i32>(sum) : sum);
}

class Multiplication {
 public:
  Multiplication(Context& context, const Instruction& instruction, const Shape& shape)
      : context_(context),
        instruction_(instruction),
        shape_(shape),
        target_{context.wave.generation, context.wave.lanes} {}

  void run() {
    Factor a{};
    Factor b{};
    for (unsigned line = 0; line < tile; ++line) {
      for (unsigned k = 0; k < shape_.depth_of_a(); ++k) {
        a[line][shape_.sparse ? dense_column(line, k) : k] += factor(0, line, k);
      }
      for (unsigned k = 0; k < shape_.depth; ++k) b[line][k] = factor(1, line, k);
    }
    std::array<std::array<double, tile>, tile> sums;
    for (unsigned row = 0; row < tile; ++row) {
      for (unsigned column = 0; column < tile; ++column) {
        double sum = addend(row, column);
        for (unsigned k = 0; k < shape_.depth; ++k) sum += a[row][k] * b[column][k];
        sums[row][column] = sum;
      }
    }
    for (unsigned row = 0; row < tile; ++row) {
      for (unsigned column = 0; column < tile; ++column) write(row, column, sums[row][column]);
    }
  }

 private:
  using Factor = std::array<std::array<double, longest_depth>, tile>;

  bool neg(unsigned source) const { return bit(instruction_.parameter, source); }
  bool neg_high(unsigned source) const { return bit(instruction_.parameter, 3 + source); }
  unsigned opsel() const { return instruction_.parameter >> 6; }

  // NEG makes integers signed. For floats it negates the even elements, and NEG_HI the odd ones.
  double factor(unsigned source, unsigned line, unsigned k) const {
    const Element element = source == 0 ? shape_.a : shape_.b;
    const FactorLayout layout =
        source == 0 ? layout_of_a(target_, shape_) : layout_of_b(target_, shape_);
    const u32 pattern =
        read_bits(context_, instruction_.source[source], layout.place(line, k), width(element));
    const double value = value_of(pattern, element, neg(source));
    const bool negated = k % 2 == 0 ? neg(source) : neg_high(source);
    return negated && !is_integer(element) ? -value : value;
  }

  // Each element of A has two index bits, in its own lane. OPSEL picks among the VGPR's sets.
  unsigned dense_column(unsigned row, unsigned k) const {
    const FactorLayout layout = layout_of_a(target_, shape_);
    const Place place = layout.place(row, k);
    const unsigned per_lane = layout.bits_per_lane() / layout.element_bits;
    const unsigned index = (opsel() % 4 * per_lane + place.bit / layout.element_bits) % 16;
    return k / 2 * 4 + read_bits(context_, instruction_.source[2], {place.lane, 2 * index}, 2);
  }

  Place sum_place(unsigned row, unsigned column) const {
    return place_of_sum(target_, shape_.sum, row, column,
                        width(shape_.sum) == 16 && bit(opsel(), 2));
  }

  double addend(unsigned row, unsigned column) const {
    const Operand& source = shape_.sparse ? instruction_.result : instruction_.source[2];
    const u32 pattern = read_bits(context_, source, sum_place(row, column), width(shape_.sum));
    double value = value_of(pattern, shape_.sum, true);
    if (is_integer(shape_.sum) || shape_.sparse) return value;
    if (neg_high(2)) value = std::abs(value);
    return neg(2) ? -value : value;
  }

  void write(unsigned row, unsigned column, double value) {
    const Place place = sum_place(row, column);
    const unsigned shift = place.bit % 32;
    const u32 field = low_word(low_bits(width(shape_.sum))) << shift;
    u32& word = context_.wave.vgpr[instruction_.result.index + place.bit / 32][place.lane];
    word = (word & ~field) | pattern_of(value, shape_.sum, instruction_.clamp) << shift;
  }

  Context& context_;
  const Instruction& instruction_;
  Shape shape_;
  Target target_;
};

template <Shape Which>
void multiply(Context& context, const Instruction& instruction) {
  if (context.wave.exec() != 0) Multiplication(context, instruction, Which).run();
}

bool size_operands(Instruction& instruction, Target target, const Shape& shape) {
  auto& [a, b, c, unused] = instruction.source;
  const unsigned sum_bits = target.is_gfx12() ? width(shape.sum) : 32;
  a.dwords = static_cast<u8>(layout_of_a(target, shape).bits_per_lane() / 32);
  b.dwords = static_cast<u8>(layout_of_b(target, shape).bits_per_lane() / 32);
  instruction.result.dwords = static_cast<u8>(tile * tile * sum_bits / target.lanes / 32);
  if (c.is_vgpr() && !shape.sparse) c.dwords = instruction.result.dwords;
  return a.is_vgpr() && b.is_vgpr() && (c.is_vgpr() || !shape.sparse);
}

// The sum's type is what tells the decoder the meaning of an inline constant.
template <Shape Which>
constexpr Semantics matrix{.execute = multiply<Which>,
                           .result = Type::b32,
                           .sources = {Type::b32, Type::b32,
                                       Which.sum == Element::f16    ? Type::f16_pair
                                       : Which.sum == Element::bf16 ? Type::bf16_pair
                                                                    : Type::b32},
                           .form = Form::signs_in_neg,
                           .adjust = [](Instruction& instruction, Target target) {
                             return size_operands(instruction, target, Which);
                           }};

}  // namespace

void define_matrix(Table& table) {
  using enum Element;
  table.add("v_wmma_f32_16x16x16_f16", vop3p(64), matrix<Shape{f16, f16, f32}>);
  table.add("v_wmma_f32_16x16x16_bf16", vop3p(65), matrix<Shape{bf16, bf16, f32}>);
  table.add("v_wmma_f16_16x16x16_f16", vop3p(66), matrix<Shape{f16, f16, f16}>);
  table.add("v_wmma_bf16_16x16x16_bf16", vop3p(67), matrix<Shape{bf16, bf16, bf16}>);
  table.add("v_wmma_i32_16x16x16_iu8", vop3p(68), matrix<Shape{int8, int8, int32}>);
  table.add("v_wmma_i32_16x16x16_iu4", vop3p(69), matrix<Shape{int4, int4, int32}>);

  const auto add = [&table](const char* name, unsigned opcode, const Semantics& semantics) {
    table.add(name, vop3p(opcode).gfx12(), semantics);
  };
  add("v_wmma_f32_16x16x16_fp8_fp8", 70, matrix<Shape{fp8, fp8, f32}>);
  add("v_wmma_f32_16x16x16_fp8_bf8", 71, matrix<Shape{fp8, bf8, f32}>);
  add("v_wmma_f32_16x16x16_bf8_fp8", 72, matrix<Shape{bf8, fp8, f32}>);
  add("v_wmma_f32_16x16x16_bf8_bf8", 73, matrix<Shape{bf8, bf8, f32}>);
  add("v_wmma_i32_16x16x32_iu4", 74, matrix<Shape{int4, int4, int32, 32}>);
  add("v_swmmac_f32_16x16x32_f16", 80, matrix<Shape{f16, f16, f32, 32, true}>);
  add("v_swmmac_f32_16x16x32_bf16", 81, matrix<Shape{bf16, bf16, f32, 32, true}>);
  add("v_swmmac_f16_16x16x32_f16", 82, matrix<Shape{f16, f16, f16, 32, true}>);
  add("v_swmmac_bf16_16x16x32_bf16", 83, matrix<Shape{bf16, bf16, bf16, 32, true}>);
  add("v_swmmac_i32_16x16x32_iu8", 84, matrix<Shape{int8, int8, int32, 32, true}>);
  add("v_swmmac_i32_16x16x32_iu4", 85, matrix<Shape{int4, int4, int32, 32, true}>);
  add("v_swmmac_i32_16x16x64_iu4", 86, matrix<Shape{int4, int4, int32, 64, true}>);
  add("v_swmmac_f32_16x16x32_fp8_fp8", 87, matrix<Shape{fp8, fp8, f32, 32, true}>);
  add("v_swmmac_f32_16x16x32_fp8_bf8", 88, matrix<Shape{fp8, bf8, f32, 32, true}>);
  add("v_swmmac_f32_16x16x32_bf8_fp8", 89, matrix<Shape{bf8, fp8, f32, 32, true}>);
  add("v_swmmac_f32_16x16x32_bf8_bf8", 90, matrix<Shape{bf8, bf8, f32, 32, true}>);
}

}  // namespace sim::shader
