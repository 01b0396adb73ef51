// Random GLSL, shaped as people write it. Its loops end, its indices are in bounds, and its lanes do not race.
//
// The text suits tools that know no types: one statement to a line, a brace at the end of the line that opens a block
// and at the start of the one that closes it, and brackets around every operator.
#pragma once

#include <cstdint>

#include "fuzz/programs/program.h"
#include "support/random.h"

namespace lockstep::fuzz::glsl {

// For a device it is a compute or a fragment shader, with buffers for its inputs.
Program generate(uint64_t seed, bool for_device);

// One change to the text, after which it may not compile, end or be defined.
Program mutate(const Program& program, Random& random);

// A generated shader of another stage as a compute shader, which compiles if it needs nothing of that stage.
Program as_compute(const Program& program);

}  // namespace lockstep::fuzz::glsl
