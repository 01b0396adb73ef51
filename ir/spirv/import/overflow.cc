// Integer instructions that say what happens when a result does not fit.
#include "ir/spirv/import/context.h"

namespace lockstep::spirv {
namespace {

Operand is_negative(Context& c, Operand x) { return c.op(Op::kIlt, {x, c.integer(x, 0)}); }

// A signed sum wraps if its sign is that of neither operand.
Operand sum_wraps(Context& c, Operand a, Operand b, Operand sum) {
  return is_negative(c, c.op(Op::kIand, {c.op(Op::kIxor, {sum, a}), c.op(Op::kIxor, {sum, b})}));
}

Operand wraps(Context& c, Op op, const Leaves& x, bool is_signed) {
  const int bits = x[0].type().bits;
  if (op == Op::kIneg || op == Op::kIabs) return c.op(Op::kIeq, {x[0], c.integer(x[0], sign_bit(bits))});
  const Operand result = c.op(op, x);
  if (op == Op::kIadd) return is_signed ? sum_wraps(c, x[0], x[1], result) : c.op(Op::kUlt, {result, x[0]});
  if (op == Op::kIsub) return is_signed ? sum_wraps(c, result, x[1], x[0]) : c.op(Op::kUlt, x);
  if (op == Op::kIshl) return c.op(Op::kIne, {c.op(is_signed ? Op::kIshr : Op::kUshr, {result, x[1]}), x[0]});
  const Operand extension = is_signed ? c.op(Op::kIshr, {result, c.b.i32(bits - 1)}) : c.integer(result, 0);
  return c.op(Op::kIne, {c.op(is_signed ? Op::kImulHigh : Op::kUmulHigh, x), extension});
}

Operand saturating_sum(Context& c, Operand a, Operand b, bool is_signed) {
  const Operand sum = c.op(Op::kIadd, {a, b});
  if (!is_signed) return c.select(c.op(Op::kUlt, {sum, a}), c.integer(a, ~uint64_t{0}), sum);
  const uint64_t least = sign_bit(a.type().bits);
  const Operand limit = c.select(is_negative(c, a), c.integer(a, least), c.integer(a, least - 1));
  return c.select(sum_wraps(c, a, b, sum), limit, sum);
}

}  // namespace

void forbid_wrapping(Context& c, const Inst& inst, Op op, const Leaves& sources) {
  for (const Decoration decoration : {Decoration::NoSignedWrap, Decoration::NoUnsignedWrap}) {
    if (!c.module.has(inst.result, decoration)) continue;
    if (op != Op::kIadd && op != Op::kIsub && op != Op::kImul && op != Op::kIshl && op != Op::kIneg && op != Op::kIabs)
      refuse(std::string(spv::DecorationToString(decoration)) + " on " + inst.name());
    const Precision precision = std::exchange(c.b.precision, Precision::kHigh);
    c.require(c.op(Op::kInot, {c.fold(Op::kIor, wraps(c, op, sources, decoration == Decoration::NoSignedWrap))}));
    c.b.precision = precision;
  }
}

// With an accumulator, only the last addition saturates, and an overflow before it gives an undefined value.
Operand integer_dot(Context& c, const Inst& inst) {
  const bool is_signed = inst.code != Code::OpUDot && inst.code != Code::OpUDotAccSat;
  const bool both_are_signed = inst.code == Code::OpSDot || inst.code == Code::OpSDotAccSat;
  const auto parts_of = [&](Id id) {
    return c.leaf(id).components > 1 ? c.leaf(id) : c.bitcast(c.leaf(id), kI8.with_components(4));
  };
  const Leaves parts = {parts_of(inst[0]), parts_of(inst[1])};
  const Leaves factors = {c.op(is_signed ? Op::kI2i : Op::kU2u, {parts[0]}, c.result_type()),
                          c.op(both_are_signed ? Op::kI2i : Op::kU2u, {parts[1]}, c.result_type())};
  const Operand products = c.op(Op::kImul, factors);
  const Operand dot = c.fold(Op::kIadd, products);
  if (inst.code == Code::OpSDot || inst.code == Code::OpUDot || inst.code == Code::OpSUDot) return dot;

  const Operand total = saturating_sum(c, dot, c.leaf(inst[2]), is_signed);
  if (c.result_type().bits > 2 * parts[0].type().bits) return total;
  Operand overflows = c.fold(Op::kIor, wraps(c, Op::kImul, factors, is_signed));
  Operand sum = products.component(0);
  for (int i = 1; i < products.components; ++i) {
    overflows = c.op(Op::kIor, {overflows, wraps(c, Op::kIadd, {sum, products.component(i)}, is_signed)});
    sum = c.op(Op::kIadd, {sum, products.component(i)});
  }
  return c.select(overflows, c.b.function().undef(total.type()), total);
}

}  // namespace lockstep::spirv
