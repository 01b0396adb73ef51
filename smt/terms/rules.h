// The normalisations that Terms applies as it builds. Each keeps the set of values that a term may take, so it serves
// BEFORE and AFTER alike. tests/smt/normalisation_test.cc has Z3 prove them.
//
// Each function gets a primitive that is not yet a term, and returns its term.
#pragma once

#include <optional>

#include "smt/terms/terms.h"

namespace lockstep::smt {

inline bool may_narrow(const Node& node) { return (node.permissions & kMayNarrow) != 0; }

// Those of `permissions` that can make a difference to this primitive.
Permissions meaningful_permissions(Prim prim, int width, int source_width, Permissions permissions);

// kNoTerm unless all arguments are constants and the result is the only one permitted.
Term fold_constants(Terms& terms, const Node& node);
Term simplify_boolean(Terms& terms, const Node& node);
Term simplify_integer(Terms& terms, const Node& node);
// Sums and products, as sorted polynomials while those stay small.
Term simplify_polynomial(Terms& terms, const Node& node);
Term simplify_float(Terms& terms, const Node& node);
Term simplify_relax(Terms& terms, Term value);

// `node` with its first two arguments in order, any constant last.
Term make_commuted(Terms& terms, Node node);

// Bounds on a float that is never a NaN.
struct FloatRange {
  double low;
  double high;
};
std::optional<FloatRange> float_range(const Terms& terms, Term term, int depth = 6);
// Whether a float is a number in [+0, 1], which saturating leaves alone.
bool is_saturated(const Terms& terms, Term term, int depth = 12);
// The bits that may be set in an integer.
uint64_t possible_ones(const Terms& terms, Term term, int depth = 5);

// The f32 constant `bits`, rounded to f16 and back.
uint64_t round_to_half(uint64_t bits);

}  // namespace lockstep::smt
