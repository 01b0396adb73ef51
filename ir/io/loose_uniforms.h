// glslang makes a source's loose uniforms the members of one block, whose name the user has never seen.
#pragma once

#include <string_view>

#include "ir/assumptions.h"
#include "ir/shader.h"

namespace lockstep {

// Puts that block's name before each range that names one of its members, and no variable.
void qualify_loose_uniforms(const Shader& shader, Assumptions& assumptions);
// The path without that block's name.
std::string_view unqualified(std::string_view path);

}  // namespace lockstep
