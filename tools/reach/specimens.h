// One instruction of each opcode and type that the validator accepts, found by trying, and apart from the generator.
#pragma once

#include <functional>

#include "ir/shader.h"

namespace lockstep::reach {

// Whether its types are fixed or come from a foreign instruction, so that it has no specimens.
bool is_untyped(Op op);
// `visit` may change the instruction.
void for_each_specimen(const std::function<void(const Shader&, Instr&)>& visit);

}  // namespace lockstep::reach
