// Sizes are fixed at import, so the constants that they depend on get their values there.
#pragma once

#include <cstdint>
#include <map>

#include "ir/contract.h"
#include "ir/shader.h"

namespace lockstep {

// Bits in place of the default, by SpecId.
using Specialisation = std::map<uint32_t, uint64_t>;

// With what to import `shader` again, if anything: the pins on constants that a size depends on. Constants that share
// an id get one value from any application, so where no pin says which, all get their largest default.
Specialisation specialise(const Shader& shader, const std::vector<Assumptions::Pin>& pins_in_force);

}  // namespace lockstep
