#include "smt/refine/violation.h"

#include "smt/refine/choices.h"

namespace lockstep::smt {

// AFTER is right if it equals one behaviour of BEFORE, if BEFORE is undefined outright, or if both are NaNs and
// BEFORE's was computed, which leaves its bits open.
Term violation_of(Terms& terms, const Goal& goal, Rewriter& settler, Rewriter& taint) {
  const Term before = settler(goal.before);
  const int width = terms.width(before);
  Term excused = terms.any(terms.equal(before, goal.after), settler(is_undefined(terms, goal.before)));
  if (const Term computed = width >= 16 ? settler(is_arithmetic_result(terms, goal.before)) : kFalse;
      computed != kFalse) {
    const auto is_nan = [&](Term x) { return terms.negate(terms.apply(Prim::kFEq, 1, x, x)); };
    excused = terms.any(excused, terms.both(computed, terms.both(is_nan(before), is_nan(goal.after))));
  }
  // Only the two zeros are equal as floats and differ in their bits.
  if (goal.allows_other_zero) excused = terms.any(excused, terms.apply(Prim::kFEq, 1, before, goal.after));
  // The solver takes two undefined values of the same origin to be equal, which only BEFORE may count on.
  const Term newly_undefined = terms.both(taint(goal.after), terms.negate(settler(taint(goal.before))));
  return terms.both(terms.both(settler(goal.guard), goal.given), terms.any(terms.negate(excused), newly_undefined));
}

std::vector<Term> lane_facts(Terms& terms, SubgroupSizes sizes) {
  const Term size = sizes.least == sizes.most ? terms.constant(32, sizes.most) : terms.subgroup_size();
  Term is_size = kFalse;
  for (int n = sizes.least; n <= sizes.most; n *= 2)
    is_size = terms.any(is_size, terms.equal(size, terms.constant(32, n)));
  // Unsimplified: the rules already count on it.
  const std::array bound = {terms.lane(), size};
  return {is_size, terms.make({.form = Form::kPrim, .prim = Prim::kULt, .width = 1, .args = bound})};
}

}  // namespace lockstep::smt
