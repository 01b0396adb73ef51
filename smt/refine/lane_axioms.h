// How the cross-lane operations of one query are related, for any subgroup size. tests/smt/lemma_test.cc proves each
// axiom against the lane-by-lane encoding.
#pragma once

#include <vector>

#include "smt/encode/lane_domain.h"

namespace lockstep::smt {

std::vector<Term> lane_axioms(Terms& terms, const Cone& query, SubgroupSizes sizes);

}  // namespace lockstep::smt
