// The part of a proposal that is for someone else's compiler or driver.
#pragma once

#include "fuzz/settings.h"
#include "support/random.h"

namespace lockstep::fuzz {

// Gives the case a fresh program, or mutates the one that it has. False if it is to be a shader of the IR instead.
bool propose_program(Case& input, bool has_parent, const Settings& settings, Random& random);
// Gives it a sequence of the settings' flags, or changes the one that it has.
void vary_flags(Case& input, const Settings& settings, Random& random);

}  // namespace lockstep::fuzz
