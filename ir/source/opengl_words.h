// The built-ins and extensions of OpenGL's GLSL that Vulkan's lacks, and what stands in for each.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ir/shader.h"
#include "ir/source/glslang.h"

namespace lockstep::source {

// For texture2D, shadow2DProjLod and the like: the function that took its place.
struct Lookup {
  std::string function;
  bool is_vec4 = false;  // The old one gives a vector where the new one gives a float.
};
std::optional<Lookup> modern_lookup(std::string_view name);

// For a variable that Vulkan has not: its declaration, with @ for the name. Empty if there is no such variable.
std::string removed_variable(std::string_view name, Stage stage, Version version);

// Whether all that it adds is in ES 3.10 and GLSL 1.40, or is translated.
bool is_absorbed_extension(std::string_view name);

// Whether GLSL 1.20 or ES 1.00 has a function of that name, texture lookups aside.
bool is_early_function(std::string_view name, Version version);

// What to change where `word` cannot be read. Empty if nothing is known.
std::string_view advice_on(std::string_view word);

}  // namespace lockstep::source
