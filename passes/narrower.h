// The mechanics of lower_precision: gives chosen instructions and locals their 16-bit types, and converts the values
// that pass between them and the rest.
#pragma once

#include <vector>

#include "ir/analysis/precision.h"
#include "ir/shader.h"
#include "passes/rewrite.h"

namespace lockstep::passes {

// An instruction is chosen where this holds a low class.
using Narrowings = InstrMap<PrecisionClass>;

// Whether narrowing `user` narrows its source `index`. Bools and indices stay as they are.
bool is_narrowed_source(const Instr& user, size_t index);

// Narrows the chosen ones of `all`, and returns whether there were any.
bool narrow(Function& function, const std::vector<Instr*>& all, Narrowings& chosen);

// Gives the mediump and lowp parts of locals 16 bits. The shader is invalid until their loads and stores are narrowed.
bool narrow_locals(Shader& shader, bool integers);
// A low class for a load or store that narrow_locals() has left too wide.
PrecisionClass narrowed_storage(const Instr& access);

}  // namespace lockstep::passes
