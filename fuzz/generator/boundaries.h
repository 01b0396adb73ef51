// The values at which some format ends or starts to round, and their neighbours.
#pragma once

#include <cstdint>
#include <span>

#include "ir/type.h"
#include "support/random.h"

namespace lockstep::fuzz {

// The bit patterns of that type's scalars, in order: each limit of each format that it can hold, exactly, the values
// on either side of it, and all those negated.
std::span<const uint64_t> boundaries(Type type);
// One of them. Those around 0, 1 and the type's own limits are likelier.
uint64_t random_boundary(Type type, Random& random);

}  // namespace lockstep::fuzz
