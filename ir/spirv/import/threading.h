// SPIR-V cannot leave two constructs at once, so a return from a loop, once inlined, sets a flag, breaks, and tests the
// flag. The IR can. Making that one jump again gives a function the same loops whether we inlined it or a compiler did.
#pragma once

#include "ir/shader.h"

namespace lockstep::spirv {

// A break that is bound to take the very next jump goes straight there. Nothing runs between the two, so no lane can
// tell that it did not wait for the others.
void thread_jumps(Shader& shader);

}  // namespace lockstep::spirv
