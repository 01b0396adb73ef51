// Shrinks two shaders together, for as long as the checker says the same of them.
#pragma once

#include <functional>

#include "ir/shader.h"
#include "smt/check.h"

namespace lockstep::fuzz {

struct ReducedPair {
  Shader before;
  Shader after;
  smt::CheckResult result;
};

// Fails if the pair is proved or unsupported, since then there is nothing to keep.
Result<ReducedPair> reduce_pair(const Shader& before, const Shader& after, smt::CheckOptions options, double seconds,
                                const std::function<bool()>& cancelled);

}  // namespace lockstep::fuzz
