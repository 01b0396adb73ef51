// What import makes of instructions that the IR has no opcode for: integer dot products, sums that must not wrap, and
// AMD's extended instructions.
#include "fuzz/generator/idioms.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

using enum Op;

// Of the four bytes in each of two words, perhaps added to an accumulator with saturation.
Instr* packed_dot(Writer& w) {
  Builder& b = w.b;
  const auto bytes_of = [&](Operand word, bool is_signed) {
    std::vector<Operand> bytes;
    for (uint32_t at = 0; at < 32; at += 8) bytes.emplace_back(b.op(kU2u, {b.op(kUshr, {word, b.i32(at)})}, kI8));
    return b.op(is_signed ? kI2i : kU2u, {b.vec(bytes)}, kI32);
  };
  const bool is_signed = w.chance(50);
  const Operand left = bytes_of(w.value(kI32), is_signed);
  const Operand products = b.imul(left, bytes_of(w.value(kI32), is_signed && w.chance(50)));
  Instr* dot = b.iadd(products.component(0), products.component(1));
  for (const int c : {2, 3}) dot = b.iadd(dot, products.component(c));
  if (is_signed || w.chance(50)) return dot;
  const Operand sum = b.iadd(dot, w.value(kI32));
  return b.bcsel(b.op(kUlt, {sum, dot}), b.i32(~0U), sum);
}

// NoUnsignedWrap, on operands that keep the promise.
Instr* sum_that_fits(Writer& w) {
  Builder& b = w.b;
  const Type type = w.scalar_type('i');
  const auto small = [&] { return guard(b.iand(w.value(type), b.integer(type, sign_bit(type.bits) - 1))); };
  const Operand left = small();
  Instr* sum = guard(b.iadd(left, small()));
  Instr* test = b.make_if(guard(b.op(kUge, {sum, left})));
  Builder(*test->regions()[0]).break_to(test);
  Builder(*test->regions()[1]).emit({.op = kUnreachable});
  return sum;
}

Instr* median_of_three(Writer& w) {
  const Type type = w.type('A');
  const auto [least, most] = type.is_float() ? std::pair(kFmin, kFmax)
                             : w.chance(50)  ? std::pair(kImin, kImax)
                                             : std::pair(kUmin, kUmax);
  const Operands both = {w.value(type), w.value(type)};
  const Operand low = w.decorate(w.b.op(least, both));
  const Operand high = w.decorate(w.b.op(most, both));
  return w.decorate(w.b.op(most, {low, w.decorate(w.b.op(least, {high, w.value(type)}))}));
}

// CubeFaceIndexAMD and CubeFaceCoordAMD.
Instr* cube_face(Writer& w) {
  const int number = w.one_of({1, 2});
  const Type result = kF32.with_components(number);
  return emit_foreign(w, cat("OpExtInst(", to_string(result), ",+SPV_AMD_gcn_shader,=", number, ",f32x3)"),
                      {.op = kCall, .type = result}, {w.value(kF32.with_components(3))});
}

}  // namespace

Instr* emit_foreign(Writer& w, const std::string& spelling, InstrData data, const Operands& arguments,
                    Operands indices) {
  data.callee = w.shader.find_function(spelling);
  if (data.callee == nullptr) {
    data.callee = &w.shader.add_function(spelling);
    data.callee->is_builtin = true;
    data.callee->return_type = data.type;
    data.callee->return_precision = Precision::kHigh;
    for (const Operand& argument : arguments) data.callee->add_param(argument.type());
  }
  for (const Operand& argument : arguments) indices.push_back(argument);
  return w.b.emit(data, indices);
}

void write_extension(Writer& w) { w.publish(w.one_of({packed_dot, sum_that_fits, median_of_three, cube_face})(w)); }

}  // namespace lockstep::fuzz
