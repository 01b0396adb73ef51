// Inputs for the parsers: well-formed samples, and earlier inputs, with a small flaw.
#pragma once

#include <string>
#include <string_view>

#include "fuzz/case.h"
#include "support/random.h"

namespace lockstep::fuzz {

// `mode` takes bytes.
std::string propose_bytes(Mode mode, std::string_view parent, Random& random);

}  // namespace lockstep::fuzz
