// Finds the first value in which two runs part.
//
// It records what one lane computed from what, and walks back through both records from a store that differs, for as
// long as the two instructions are alike and one of their sources differs too.
#pragma once

#include <optional>

#include "ir/interp/compare/comparer.h"

namespace lockstep::interp {

// The comparer's last comparison must have found a difference; `lane` is that of its first one.
std::optional<Counterexample::Parting> find_parting(Comparer& comparer, int lane);

}  // namespace lockstep::interp
