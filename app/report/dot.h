// Draws a shader's control flow for Graphviz.
#pragma once

#include <string>

#include "ir/shader.h"

namespace lockstep::report {

// One box for each basic block. Divergent values and branches are shaded, and a loop's way back is dashed.
std::string to_dot(const Shader& shader);

}  // namespace lockstep::report
