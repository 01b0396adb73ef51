// For each opcode, compute shaders that apply it to many values, at every type that it takes.
#pragma once

#include <string>
#include <vector>

#include "ir/opcode.h"

namespace lockstep::device {

// Whether only another stage than compute, or a shader with textures or foreign types, can have this opcode.
bool needs_graphics(Op op);
// In the text form. The source of result `b.r[i]` is `b.s0[i]`, and so on.
std::vector<std::string> shaders_for(Op op);

}  // namespace lockstep::device
