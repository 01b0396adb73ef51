// Writes a constant that gives a size in the form of ir/sizes.h.
#pragma once

#include <map>
#include <string>

#include "ir/spirv/import/types.h"

namespace lockstep::spirv {

// `specs` are the specialisation constants, by result id. Those that it depends on get pinned.
std::string size_formula(const Module& module, const Types& types, const std::map<Id, Variable*>& specs, Id constant);

}  // namespace lockstep::spirv
