// Keeps an exported module from meaning less than its shader, where Vulkan's rules are harsher than the IR's own.
#pragma once

#include "ir/shader.h"

namespace lockstep::spirv {

// Without `vulkan_rules` a division by zero and a branch on an undefined value have an outcome, so it gives them one.
// Beside flushing arithmetic it takes signs by their bits, since OpFNegate and FAbs would flush too.
// The shader has no source modifiers.
void safeguard(Shader& shader);

}  // namespace lockstep::spirv
