// Ways to settle what a term of BEFORE leaves open. Each result is something that BEFORE may do, but not all that it
// may do, so none of this may be applied to AFTER in a proof.
#pragma once

#include <optional>

#include "smt/terms/terms.h"

namespace lockstep::smt {

// A float primitive that has a counterpart on the reals, and one that may be treated as that.
bool is_real_operation(const Node& node);
bool is_fast(const Node& node);

// `term` without a last step that changes at most which NaN it is, as in x + -0; otherwise kNoTerm.
Term without_identity(Terms& terms, Term term);

// The value of a term without unknowns, evaluated as written or in 16 bits wherever that is permitted.
std::optional<uint64_t> ground_value(const Terms& terms, Term term, bool narrowed);

// An identity of IEEE arithmetic carries its permissions along: if `after` equals `before` as written, and its own
// operations permit nothing that any of `before`'s forbids, it is a refinement. Gives the two sides to compare, over
// unknowns for the operands that they share, or nothing if that is not their shape.
std::optional<std::array<Term, 2>> as_written(Terms& terms, Term before, Term after);

// Where `term` is an undefined value outright, and where it is computed from one.
Term is_undefined(Terms& terms, Term term);
Rewriter make_taint(Terms& terms);
// Where `term` is the result of float arithmetic, so that a NaN there may be any NaN.
Term is_arithmetic_result(Terms& terms, Term term);

// Where `term` is plainly a number in [+0, 1].
Term is_saturated_result(Terms& terms, Term term);

// What becomes of primitives: they keep their permissions; they are as written; or that, but a clamp that may give
// either zero passes a zero on as it is.
enum class Settling : uint8_t { kOpen, kAsWritten, kPassingZeros };

// Takes the plain, as-written option everywhere outside `kept`.
Rewriter make_settler(Terms& terms, const Cone& kept, Settling how);

}  // namespace lockstep::smt
