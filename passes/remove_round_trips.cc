// Removes a conversion that undoes the one before it, as lower_precision leaves them where two regions meet.
//
// Widening and narrowing again is exact. Narrowing and widening again rounds, so it goes only where the narrowing is
// an f2fmp, which a compiler chose, and never where it is an f2f16, which the shader asked for.
#include "passes/pass.h"
#include "passes/rewrite.h"

namespace lockstep::passes {
namespace {

bool undoes(const Instr& outer, const Instr& inner) {
  if (!inner.info().has(kConversion) || inner.src(0).type().scalar() != outer.type.scalar()) return false;
  if (inner.clamp != Clamp::kNone || inner.has(kFlush) || outer.has(kFlush)) return false;
  switch (outer.op) {
    case Op::kF2f32:
      return inner.op == Op::kF2fmp;
    case Op::kF2fmp:
    case Op::kF2f16:
      return inner.op == Op::kF2f32;
    case Op::kI2imp:
      return inner.op == Op::kI2i || inner.op == Op::kU2u;
    default:
      return false;
  }
}

bool remove_in(Function& function) {
  bool progress = false;
  for (Instr* outer : function.instructions()) {
    if (!outer->info().has(kConversion) || !undoes(*outer, *outer->src(0).def)) continue;
    turn_into_move(*outer, outer->src(0).through(outer->src(0).def->src(0)));
    // On a conversion a declared precision meant nothing; on a move it would.
    outer->precision = Precision::kNone;
    progress = true;
  }
  return progress;
}

bool run(Shader& shader, const PassContext& /*context*/) { return for_each_function(shader, remove_in); }

}  // namespace

Pass remove_round_trips_pass() {
  return {.name = "remove_round_trips",
          .summary = "Remove a conversion to or from 16 bits that undoes the one before it",
          .contract = {.precision = true},
          .run = run,
          .rounds_to_nearest = true};
}

}  // namespace lockstep::passes
