// Unknown functions, for which a hash stands in: texels, and builtins without a body.
#pragma once

#include <span>

#include "ir/interp/machine/lane_domain.h"
#include "ir/interp/machine/world.h"
#include "ir/semantics/evaluate.h"

namespace lockstep::interp {

// While the world is sampled for an error report, a float texel is instead a slow wave over its coordinates:
// one that jumped with each of their bits would hide every other error.
Words sample_texture(LaneDomain& domain, const Shader& shader, const Instr& tex, std::span<const Words> sources,
                     const Target& target, const World& world);
Words call_unknown(LaneDomain& domain, const Instr& call, std::span<const Words> arguments, const Inputs& inputs);

}  // namespace lockstep::interp
