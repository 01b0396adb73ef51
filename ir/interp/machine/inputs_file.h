// The text form of Inputs, which names values by the variables of a shader. docs/interpreter.md describes it.
#pragma once

#include <string>
#include <string_view>

#include "ir/interp/machine/inputs.h"
#include "ir/shader.h"
#include "support/result.h"

namespace lockstep {

// `file_name` is for error messages. A name is looked up in `shader`, and then in `other` if that is given.
Result<Inputs> parse_inputs(std::string_view text, std::string_view file_name, const Shader& shader,
                            const Shader* other = nullptr);
// With `other`, as for a counterexample, the text can be read back with either shader alone: where the two name a
// place differently, it is written as an address, with the name in a comment.
std::string print_inputs(const Inputs& inputs, const Shader& shader, const Shader* other = nullptr);

}  // namespace lockstep
