// Rewrites a shader until each instruction and each jump has a direct form in SPIR-V.
#pragma once

#include "ir/shader.h"

namespace lockstep::spirv {

// Expands modifiers, clamps, and the opcodes and widths that Vulkan lacks.
void legalize_operations(Function& function);

// SPIR-V can only leave the innermost selection, switch or loop. A jump that goes further sets a flag, and leaves one
// construct after another. With `as_variables`, the flags and all phis end up in local variables.
void legalize_jumps(Shader& shader, bool as_variables);

}  // namespace lockstep::spirv
