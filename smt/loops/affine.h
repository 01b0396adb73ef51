// Infers how a slot of AFTER's loop follows from one or two others, from how all of them moved in a trace.
#pragma once

#include <optional>

#include "smt/loops/traces.h"

namespace lockstep::smt {

// A link of the kind kAffine that every step of the traces bears out.
std::optional<Link> infer_affine(const LoopSummary& before, const Trace& before_trace, const LoopSummary& after,
                                 const Trace& after_trace, size_t after_slot);

}  // namespace lockstep::smt
