// Decides equations between integers by multiplying them out, which is what a solver that works bit by bit is worst at.
#pragma once

#include "smt/encode/lane_domain.h"
#include "smt/terms/terms.h"

namespace lockstep::smt {

// Whether the two are one polynomial, modulo two to the power of their width, in the terms that are not arithmetic.
// May miss, and does once it has used up its steps.
bool equal_as_polynomials(Terms& terms, SubgroupSizes sizes, Term a, Term b, size_t& steps_left);

}  // namespace lockstep::smt
