// Chooses the loops to unroll, so that those that are left can be paired. Unrolling is sound for any loop.
#pragma once

#include "smt/encode/encoding.h"

namespace lockstep::smt {

// How often the loop's body starts, if constants alone bound that; otherwise 0.
int constant_trips(Terms& terms, const LoopSummary& loop);

// Plans to unroll the loops of a constant trip count that one shader runs more often than the other.
// The encodings were made without a pairing. False if there are no more of them.
bool unroll_unmatched(Terms& terms, const std::array<const Encoding*, 2>& encodings,
                      const std::array<LoopPlans*, 2>& plans);

}  // namespace lockstep::smt
