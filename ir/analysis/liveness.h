// How many values a function must hold at once: a stand-in for register pressure.
#pragma once

#include <cstddef>

#include "ir/shader.h"

namespace lockstep {

// A value counts as a linear-scan allocator counts it: from its definition to its last use in the text, and to the end
// of every loop that uses it and does not define it. A vector is one value, and constants are none.
size_t peak_live_values(const Function& function);

}  // namespace lockstep
