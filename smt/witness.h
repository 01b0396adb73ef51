// From a model of a query to inputs that the interpreter can run.
#pragma once

#include <vector>

#include "ir/interp/machine/inputs.h"
#include "smt/encode/lane_domain.h"
#include "smt/solver/solver.h"

namespace lockstep::smt {

// Runs that the solver's latest model suggests. `expanded_size` is the size for which it spoke of every lane, or 0.
std::vector<Inputs> witnesses(const Terms& terms, const Solver& solver, SubgroupSizes sizes, int expanded_size);

}  // namespace lockstep::smt
