// The direction of the algebraic contract. Equality over the reals also holds of rewrites that no compiler may make,
// such as t to (t + 1e30) - 1e30; these two tests tell them from regrouping, distributing, factoring and folding.
#pragma once

#include "smt/solver/solver.h"
#include "smt/terms/terms.h"

namespace lockstep::smt {

// Whether AFTER has no terms that cancel, and no powers of two that undo each other, beyond those of BEFORE.
bool adds_no_cancellation(const Terms& terms, const RealExpression& before, const RealExpression& after);

// Whether rounding may take `term` outside the range that it has over the reals, as x * x - 2 * x * y + y * y goes
// below zero. A clamp or a test of such a value is there for a reason, so the reals may not look into it.
bool may_round_out_of_range(const Terms& terms, Term term);

// Whether it multiplies or divides unknowns. That may underflow or overflow where its factors do not, as a * a == 0
// does, and a comparison turns that into a whole other result.
bool is_nonlinear(const Terms& terms, Term term);

}  // namespace lockstep::smt
