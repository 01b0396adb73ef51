// The matcher's rules that follow the shape of the two terms, and need no contract of their own.
#include <algorithm>
#include <cmath>

#include "smt/refine/choices.h"
#include "smt/refine/matcher.h"
#include "smt/refine/ring.h"
#include "smt/terms/rules.h"

namespace lockstep::smt {
namespace {

// SPIR-V's OpDPdx is "the same result as either OpDPdxFine or OpDPdxCoarse", and likewise OpDPdy.
bool picks_derivative(const Node& before, const Node& after) {
  if (before.form != Form::kCross) return false;
  const Op plain = before.cross_op().op;
  const Op picked = after.cross_op().op;
  return (plain == Op::kDdx && (picked == Op::kDdxFine || picked == Op::kDdxCoarse)) ||
         (plain == Op::kDdy && (picked == Op::kDdyFine || picked == Op::kDdyCoarse));
}

}  // namespace

// Constant: BEFORE has no unknowns, and AFTER is what it comes to as written, or with every permitted narrowing made.
// Each is one of BEFORE's own evaluations. A computed NaN may be any NaN, and a zero either if its sign is ignored.
bool Matcher::by_constant(const Claim& claim) {
  const Node after = terms_[claim.after];
  const int width = terms_.width(claim.before);
  if (!after.is_constant() || (width != after.width && std::min<int>(width, after.width) < 16)) return false;
  const auto convert = [](uint64_t bits, int from, int to) {
    return from == to ? bits : compute(Prim::kFConvert, to, from, bits);
  };
  const bool may_round = contract_.precision && claim.tolerance == Tolerance::kRounded && width == 32;
  const Node top = terms_[claim.before];
  const bool ignores_sign =
      contract_.algebraic &&
      permits((top.is(Prim::kFNeg) ? terms_[top.operand()] : top).permissions, kMayIgnoreZeroSign);
  const int wide = std::max<int>(width, after.width);
  const uint64_t wanted = convert(after.value, after.width, wide);
  for (const bool narrowed : {false, true}) {
    const std::optional<uint64_t> value = ground_value(terms_, claim.before, narrowed);
    if (!value || (narrowed && !contract_.precision)) return false;
    if (width == after.width && is_arithmetic_result(terms_, claim.before) == kTrue &&
        std::isnan(to_double(*value, width))) {
      return std::isnan(to_double(after.value, width));
    }
    if (width >= 16 && to_double(*value, width) == 0 && to_double(after.value, after.width) == 0 && ignores_sign)
      return true;
    if (convert(*value, width, wide) == wanted || (may_round && convert(round_to_half(*value), 32, wide) == wanted))
      return true;
  }
  return false;
}

// Sign of a constant: -x may be k if x may be -k, and |x| may be a k without a sign if x may be k or -k.
// Negation flips one bit, and commutes with rounding to nearest.
bool Matcher::by_sign_of_constant(const Claim& claim) {
  const Node before = terms_[claim.before];
  const Node after = terms_[claim.after];
  if (before.is_constant() && after.is(Prim::kFNeg))
    return before.width >= 16 && holds(claim.of(terms_.op(Prim::kFNeg, claim.before), after.operand()));
  if (!after.is_constant() || after.width < 16) return false;
  const bool is_magnitude = before.is(Prim::kFAbs) && after.value < sign_bit(after.width);
  if (!before.is(Prim::kFNeg) && !is_magnitude) return false;
  return holds(claim.of(before.operand(), terms_.op(Prim::kFNeg, claim.after))) ||
         (is_magnitude && holds(claim.of(before.operand(), claim.after)));
}

// Whether AFTER selects by the lane among things that BEFORE may be, where that is not allowed.
bool Matcher::parts_lanes(const Claim& claim) const {
  const Node after = terms_[claim.after];
  return !refines_per_lane && (!terms_[claim.before].is_firm() || claim.tolerance != Tolerance::kNone) &&
         after.branches() && terms_[after.condition()].has(kHasLane);
}

// Cases: a condition and its opposite cover the path, and each arm is compared where it is taken.
// A condition of BEFORE's is first settled, as AFTER's own or by resolving, since paths are made of AFTER's.
bool Matcher::by_cases(const Claim& claim) {
  const Node before = terms_[claim.before];
  const Node after = terms_[claim.after];
  const auto split = [&](Term condition, const auto& sides) {
    return std::ranges::all_of(std::array{true, false}, [&](bool taken) {
      Claim side = sides(taken);
      side.path = terms_.both(claim.path, taken ? condition : terms_.negate(condition));
      return holds(side);
    });
  };
  if (!before.is_selection()) {
    return after.is_selection() && !parts_lanes(claim) &&
           split(after.condition(), [&](bool taken) { return claim.of(claim.before, after.arm(taken)); });
  }
  const Term condition = resolve(before.condition());
  if (after.is_selection() && condition != after.condition() && claim.path != kTrue &&
      holds({before.condition(), after.condition(), claim.path})) {
    return split(after.condition(), [&](bool taken) { return claim.of(before.arm(taken), after.arm(taken)); });
  }
  return split(condition, [&](bool taken) { return claim.of(before.arm(taken), claim.after); });
}

// Saturating again: whatever BEFORE may be lies in [+0, 1], where fsat changes nothing.
// An fsat that may run in 16 bits also rounds, so it needs that tolerance.
bool Matcher::by_saturating_again(const Claim& claim) {
  const Node after = terms_[claim.after];
  return after.is(Prim::kFSat) && is_saturated(terms_, claim.before) &&
         (!may_narrow(after) || claim.tolerance == Tolerance::kRounded) &&
         holds(claim.of(claim.before, after.operand()));
}

// The simulation only saves hopeless work.
bool Matcher::is_same_polynomial(Term before, Term after) {
  return simulation_.signature(before) == simulation_.signature(after) &&
         equal_as_polynomials(terms_, sizes_, before, after, polynomial_steps_);
}

// Polynomial: the two are one function of the terms below their arithmetic, so they have the same bits.
// It is tried where one of them counts bits, whose sum the other may spell in any way; merging finds the rest.
bool Matcher::by_polynomial(const Claim& claim) {
  const auto counts = [&](this auto self, Term term, int depth) -> bool {
    const Node node = terms_[term];
    if (node.is(Prim::kPopCount)) return true;
    return depth != 0 &&
           (node.is(Prim::kAdd) || node.is(Prim::kMul) || node.is(Prim::kZExt) || node.is(Prim::kTrunc)) &&
           std::ranges::any_of(node.args, [&](Term arg) { return self(arg, depth - 1); });
  };
  constexpr int kDepth = 4;
  return claim.path == kTrue && (counts(claim.before, kDepth) || counts(claim.after, kDepth)) &&
         is_same_polynomial(claim.before, claim.after);
}

// Decided pick: min(y, k) is k where the path says that y is not below k, and likewise max. A NaN loses to k, and k is
// no zero, whose sign would matter. The minimum may take each permission that the comparison took.
bool Matcher::by_decided_pick(const Claim& claim) {
  const Node before = terms_[claim.before];
  if ((!before.is(Prim::kFMin) && !before.is(Prim::kFMax)) || claim.path == kTrue) return false;
  const Term k = before.right();
  const double bound = terms_[k].is_constant() ? to_double(terms_[k].value, before.width) : 0;
  if (bound == 0 || std::isnan(bound) || (may_narrow(before) && round_to_half(terms_[k].value) != terms_[k].value))
    return false;
  const auto [low, high] = before.is(Prim::kFMin) ? std::pair(k, before.left()) : std::pair(before.left(), k);
  const auto decided = [&](Prim prim, Term a, Term b) {
    return terms_.given(resolve(terms_.apply(prim, 1, a, b, kNoTerm, before.permissions)), claim.path);
  };
  return (decided(Prim::kFLt, high, low) == kFalse || decided(Prim::kFLe, low, high) == kTrue ||
          decided(Prim::kFLt, low, high) == kTrue) &&
         holds(claim.of(k, claim.after));
}

// Same operation: AFTER's has no permission that BEFORE's lacks, and operands that BEFORE's admit. The set of results
// only grows with the permissions and with the sets of operands, so AFTER's lies within BEFORE's.
bool Matcher::by_same_operation(const Claim& claim) {
  const Node before = terms_[claim.before];
  const Node after = terms_[claim.after];
  if (before.form != after.form || before.prim != after.prim || before.args.empty() ||
      before.args.size() != after.args.size())
    return false;
  if (before.form != Form::kPrim && before.value != after.value && !picks_derivative(before, after)) return false;
  if ((after.permissions & ~before.permissions) != 0 || !widths_allowed(before, after, claim.tolerance)) return false;
  if (before.form == Form::kCross) return by_same_across_lanes(before, after);

  // The tolerance passes down through what commutes with it, and an operation that may narrow rounds its operands.
  const bool on_floats = before.form == Form::kPrim && takes_float(before.prim);
  Tolerance below = Tolerance::kNone;
  if (on_floats && (commutes_with_rounding(before.prim) || before.prim == Prim::kFFlush)) below = claim.tolerance;
  if (on_floats && claim.tolerance == Tolerance::kWider && before.width < after.width) below = claim.tolerance;
  if (on_floats && may_narrow(before) && before.prim != Prim::kFConvert) below = Tolerance::kRounded;
  const auto admits_all = [&](std::span<const Term> operands) {
    for (size_t i = 0; i < operands.size(); ++i) {
      const bool is_float = on_floats && !(before.prim == Prim::kFLdexp && i == 1);
      if (!is_float && terms_.width(before.args[i]) != terms_.width(operands[i])) return false;
      if (!holds({before.args[i], operands[i], claim.path, is_float ? below : Tolerance::kNone})) return false;
    }
    return true;
  };
  if (before.form != Form::kPrim || !is_commutative(before.prim)) return admits_all(after.args);

  // Either order will do, the likelier first; and the factors of an fma may both change their sign.
  std::vector<Term> operands(after.args.begin(), after.args.end());
  const auto alike = [&](Term x, Term y) { return x == y || candidates_.alike(x, y); };
  const bool in_order = before.left() == after.left() || before.right() == after.right() ||
                        alike(before.left(), after.left()) || alike(before.right(), after.right());
  if (!in_order) std::swap(operands[0], operands[1]);
  for (int attempt = 0; attempt < (before.prim == Prim::kFFma ? 4 : 2); ++attempt) {
    if (admits_all(operands)) return true;
    std::swap(operands[0], operands[1]);
    if (attempt == 1 && before.prim == Prim::kFFma) {
      for (const int i : {0, 1}) operands[i] = terms_.op(Prim::kFNeg, operands[i]);
    }
  }
  return false;
}

// Same across lanes: the same lanes take part, and the operand agrees in every one of them, so this lane's path is of
// no use. A derivative is undefined unless its whole quad is active, so AFTER may have more lanes there.
bool Matcher::by_same_across_lanes(const Node& before, const Node& after) {
  const Term mask = resolve(before.mask());
  const bool same_lanes =
      mask == after.mask() || (before.cross_op().needs_quad() && terms_.implies(mask, after.mask()));
  return before.iteration() == after.iteration() && same_lanes && holds({before.index(), after.index()}) &&
         holds({before.operand(), after.operand(), mask, may_narrow(before) ? Tolerance::kRounded : Tolerance::kNone});
}

// Identity: BEFORE's last step leaves every number as it is, and may give any NaN for a NaN, the operand's included.
// So the operand is one of the things that BEFORE may be. The converse does not hold: AFTER may not add such a step.
// x + 0 changes only the sign of a zero, so it is such a step where that sign is free.
bool Matcher::by_identity(const Claim& claim) {
  const Node before = terms_[claim.before];
  const bool adds_zero = contract_.algebraic && before.is(Prim::kFAdd) &&
                         permits(before.permissions, kMayIgnoreZeroSign) && terms_[before.right()].is_constant() &&
                         terms_[before.right()].value == 0;
  const Term operand = adds_zero ? before.left() : without_identity(terms_, claim.before);
  return operand != kNoTerm && holds(claim.of(operand, claim.after));
}

}  // namespace lockstep::smt
