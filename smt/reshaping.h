// Proves pairs whose loops do not iterate together, by searching for loop steps after which they do.
#pragma once

#include "smt/attempt.h"

namespace lockstep::smt {

// The steps keep what each shader means, so a proof of the reshaped pair is one of the pair. A failure says nothing.
Attempt prove_reshaped(ProofContext& context, const Subject& before, const Subject& after, const EncodeOptions& options,
                       uint32_t effort);

}  // namespace lockstep::smt
