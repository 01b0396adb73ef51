// Brings a shader to the limit of nesting, which the generator never nears and which inlining must not pass.
#pragma once

#include <optional>

#include "ir/shader.h"

namespace lockstep::fuzz {

// If calls in the entry point of `before` have made way for deeper constructs in `after`: `before` within so many
// blocks that the same rewrite would end one level beyond the limit.
std::optional<Shader> bury_to_limit(const Shader& before, const Shader& after);

}  // namespace lockstep::fuzz
