// Clears away the scaffolding of a translation, and recognises the idioms that the IR has one opcode for.
#pragma once

#include <optional>
#include <span>

#include "ir/shader.h"

namespace lockstep {

// One operand that reads just these scalars, if they are all constants or all parts of one value.
std::optional<Operand> as_one_operand(Function& function, std::span<const Operand> scalars);

// Reads through vectors that are only put together to be taken apart. No source may have a modifier.
void look_through_vectors(Function& function);

// That, and then finds fsat and the like.
void recognise_idioms(Function& function);

// Removes unused instructions that have no effect and cannot be out of bounds.
// Under Vulkan's rules a division that may be by zero is undefined behaviour even so, and `keep_divisions` leaves
// those.
void remove_unused(Function& function, bool keep_divisions = false);

}  // namespace lockstep
