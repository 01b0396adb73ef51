// Turns the loops that stand for callbacks (ir/foreign.h) back into functions.
#pragma once

#include <vector>

#include "ir/foreign.h"
#include "ir/shader.h"

namespace lockstep::spirv {

struct Output;

struct Callback {
  const Function* body;  // It takes the scalars of the signature's parameters.
  Spelling signature;
};

// Each instruction that has a callback gets its index in the result as its `channel`.
std::vector<Callback> outline_callbacks(Shader& shader);
// Writes the function `id`, which has the signature and calls the body.
void emit_callback(Output& output, const Callback& callback, uint32_t id);

}  // namespace lockstep::spirv
