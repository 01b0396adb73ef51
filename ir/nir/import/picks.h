// Mesa merges `a < b || a < c` into `a < max(b, c)`, and the like. Read apart again, both prints test the same things.
#pragma once

#include "ir/shader.h"

namespace lockstep::nir {

// A minimum or maximum prefers a number to a NaN, and a comparison with a NaN is false, so where either operand decides
// this holds bit for bit. Where both must, it holds without NaN, and is done only if the comparison ignores those.
// The new comparisons have the old one's permissions, so it is left alone if the minimum or maximum has more.
void split_compared_picks(Function& function);

}  // namespace lockstep::nir
