// What two shaders, side by side, leave open to a counterexample, and what its run needs.
#pragma once

#include "ir/contract.h"
#include "ir/interp/machine/error_bound.h"
#include "ir/shader.h"

namespace lockstep::interp {

AllowedChoices choices_between(const Shader& before, const Shader& after, const Contract& contract);
// The approximate primitives that AFTER has not replaced.
PrimSet untouched_functions(const Operations& before, const Operations& after);

bool needs_quads(const Shader& shader);
// Whether some atomic gives a value back.
bool reads_by_atomics(const Shader& shader);

}  // namespace lockstep::interp
