// Real modules as seeds.
#pragma once

#include <vector>

#include "fuzz/programs/program.h"
#include "support/random.h"

namespace lockstep::fuzz::assembly {

// The module as it is, with its locals copied to where they are seen, and with those first filled from a buffer too.
// What tests of optimisers leave out for Vulkan is added: locations, bindings and the like. Fails if that is not
// enough.
Result<std::vector<Program>> seeds_from(std::span<const uint32_t> module, std::string_view name);

// One change to an instruction of a function. The result may be invalid or undefined.
Program mutate(const Program& program, Random& random);

}  // namespace lockstep::fuzz::assembly
