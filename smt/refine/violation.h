// A goal as a question for the solver.
#pragma once

#include <vector>

#include "smt/refine/goals.h"

namespace lockstep::smt {

// True where the goal fails. `settler` and `taint` are those of smt/refine/choices.h.
Term violation_of(Terms& terms, const Goal& goal, Rewriter& settler, Rewriter& taint);

// The subgroup has one of these sizes, and the lane lies within it.
std::vector<Term> lane_facts(Terms& terms, SubgroupSizes sizes);

}  // namespace lockstep::smt
