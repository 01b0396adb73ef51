// Puts SSA values into temporary locals, after which jumps may go elsewhere without breaking a phi or dominance.
// promote_locals() brings them back.
#pragma once

#include "ir/shader.h"

namespace lockstep {

// It takes its name, and a phi's precision, from `like`.
Variable* add_temporary(Shader& shader, Type type, const Instr* like = nullptr);

void demote_phis(Shader& shader, Function& function);
// The values that are used after the region that defines them. There must be no phis.
void demote_escaping_values(Shader& shader, Function& function);

}  // namespace lockstep
