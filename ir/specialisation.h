// Sizes are fixed at import, so the constants that they depend on get their values there.
#pragma once

#include <cstdint>
#include <map>

namespace lockstep {

// Bits in place of the default, by SpecId.
using Specialisation = std::map<uint32_t, uint64_t>;

}  // namespace lockstep
