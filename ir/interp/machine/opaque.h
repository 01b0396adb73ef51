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

// How far a hash can stand in for the result, where the two shaders ask different questions.
enum class Answer : uint8_t {
  kOfBuiltin,    // Wholly, unless an input may have been interpolated in another way.
  kIndependent,  // Wholly.
  kUnknown,      // Not at all: the true result may well be the same.
};
// `object`, if given, is one more argument, and is then left with the hash of them all.
Words call_unknown(LaneDomain& domain, const Instr& call, std::span<const Words> arguments, const Inputs& inputs,
                   Answer answer, Word object = {});

}  // namespace lockstep::interp
