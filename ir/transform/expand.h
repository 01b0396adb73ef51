// Writes out an ALU instruction's formula with the opcodes that stand for single primitives.
#pragma once

#include "ir/builder.h"

namespace lockstep {

// Gives what `instr`, which has no clamp, comes to. So a back end needs no case of its own for a new opcode.
Operand expand_formula(Builder& builder, const Instr& instr);

}  // namespace lockstep
