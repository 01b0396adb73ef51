// Unknown functions, for which a hash stands in: texels, and builtins without a body.
#pragma once

#include <span>

#include "ir/interp/inputs.h"
#include "ir/interp/lane_domain.h"
#include "ir/semantics/evaluate.h"

namespace lockstep::interp {

// `binding` tells apart the texture and the sampler.
Words sample_texture(LaneDomain& domain, const Instr& tex, std::span<const Words> sources, uint64_t binding,
                     const Target& target, const Inputs& inputs);
Words call_unknown(LaneDomain& domain, const Instr& call, std::span<const Words> arguments, const Inputs& inputs);

}  // namespace lockstep::interp
