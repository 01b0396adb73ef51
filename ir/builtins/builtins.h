// GLSL's common and geometric functions, with bodies in the IR, for front ends to call and lower_precision to copy.
#pragma once

#include <string_view>
#include <vector>

#include "ir/shader.h"

namespace lockstep {

// "mix", "smoothstep", "normalize" and so on.
std::vector<std::string_view> builtin_names();

// The builtin `name` over the float type `type`, which is added to the shader the first time, as "mix_f32x3".
// Every parameter has that type. The result does too, or is its scalar. Null if there is no such builtin.
Function* define_builtin(Shader& shader, std::string_view name, Type type);

}  // namespace lockstep
