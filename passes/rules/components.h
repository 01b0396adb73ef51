// Finds how many components each variable of a rule has.
#pragma once

#include "passes/rules/rule.h"

namespace lockstep::rules {

// A variable has as many as its swizzles, or the places where it stands whole, ask for. Fails if vectors do not fit.
Result<> infer_components(Rule& rule);

}  // namespace lockstep::rules
