// Writes a defined opcode out as scalar instructions of the IR.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ir/builder.h"
#include "ir/formulas/definition.h"

namespace lockstep::formulas {

// One scalar for each component. Only its width matters: it is cast to the kind that its user reads.
using Value = std::vector<Operand>;

// `bits` and `components` are those of the result. Float instructions take b.flags and `fast_math`. Fails if the widths
// or the numbers of components do not fit, and may then leave unused instructions behind.
Result<Value> expand(Builder& b, const Definition& definition, int bits, int components, std::span<const Value> sources,
                     uint8_t fast_math = 0);

}  // namespace lockstep::formulas
