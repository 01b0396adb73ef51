// The rules that one instruction or one variable obeys by itself: types, modifiers and storage.
#pragma once

#include <string>

#include "ir/shader.h"

namespace lockstep {

bool is_value_type(Type type);
// Whether that source of a sampler message is an i32 rather than a float.
bool is_integer_slot(const InstrData& tex, size_t source);
// Each returns what is wrong, or nothing. The instruction's sources, variables and callee must exist.
std::string typing_fault(const Instr& instr, const Function& function);
std::string variable_fault(const Variable& variable);

}  // namespace lockstep
