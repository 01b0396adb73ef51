// Shrinks a program's text for as long as it stays interesting.
#pragma once

#include <functional>

#include "fuzz/programs/program.h"

namespace lockstep::fuzz {

// Each offers smaller programs to `accepts`, which may not be valid, and goes on from the last that it took.
using AcceptsProgram = std::function<bool(const Program&)>;

void reduce_glsl(const Program& program, const AcceptsProgram& accepts, const std::function<bool()>& is_over);
void reduce_assembly(const Program& program, const AcceptsProgram& accepts, const std::function<bool()>& is_over);

}  // namespace lockstep::fuzz
