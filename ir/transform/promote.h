// Turns local variables into SSA values.
#pragma once

#include <cstdint>

#include "ir/shader.h"

namespace lockstep {

enum class Promote : uint8_t {
  kTemporaries,  // Only the variables that have kTemporaryAttribute.
  kAll,
};

// Promotes each local whose every access is a load or a store with constant indices, and removes it. It must be used by
// one function, which runs once or writes it before reading it. Leaves no phi that has only one value, but may leave
// unused ones. Returns whether it promoted any.
bool promote_locals(Shader& shader, Promote which);

// Those whose sources are one value, and perhaps the phi itself.
void remove_trivial_phis(Function& function);

}  // namespace lockstep
