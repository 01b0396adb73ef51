// Splits a rule over a power of two into its few cases. A solver is slow to multiply or divide by an unknown.
#pragma once

#include <vector>

#include "app/prove/sides.h"

namespace lockstep::prove {

// Readings that together cover `reading`, or that one alone.
std::vector<Reading> split_into_cases(const rules::Rule& rule, const rules::Typing& typing, const Reading& reading);

}  // namespace lockstep::prove
