// Gives types to the values that NIR leaves without: phis, selections, shuffles and loads by byte offset.
#pragma once

#include <span>

#include "ir/shader.h"

namespace lockstep::nir {

// They start as integers. Those that are connected, and only ever come from floats or go to floats, become floats. That
// changes no bit, but lets a search fill them with floats, and keep track of their rounding.
void retype(Shader& shader);

// The same for the results of unknown functions and effects. Each must have one type in all shaders that are compared.
void retype_unknowns(std::span<Shader* const> shaders);

}  // namespace lockstep::nir
