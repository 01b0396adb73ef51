// What a rewrite may not bring in, though it keeps the meaning: an instruction that the target lacks.
#pragma once

#include <string>

#include "ir/shader.h"
#include "ir/target.h"

namespace lockstep::fuzz {

// Describes one such instruction of `after`, or is empty. A shader that had one of its kind already may keep it.
std::string find_new_illegal(const Shader& before, const Shader& after, const Target& target);

}  // namespace lockstep::fuzz
