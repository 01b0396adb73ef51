// Changes to a shader's structure that leave it valid.
#pragma once

#include <string_view>
#include <vector>

#include "ir/shader.h"
#include "support/random.h"

namespace lockstep::fuzz {

// Each returns a valid shader, which is a copy of `shader` if no change that it tried was valid.

// One small change that keeps the interface: an opcode, a source, a modifier, a flag, the order of two instructions.
Shader tweak(const Shader& shader, Random& random);
// A tweak, or new statements aimed at `pass`, or a deletion.
Shader mutate(const Shader& shader, Random& random, std::string_view pass, bool portable);
// Copies a run of `donor`'s instructions into `shader`, and connects them to the values there.
Shader cross_over(const Shader& shader, const Shader& donor, Random& random);

// Those of all its functions, in the order of the text.
std::vector<Instr*> all_instructions(const Shader& shader);
// Drops the variables and functions that nothing uses.
void remove_unused_declarations(Shader& shader);

// Whether a cooperative matrix stands where a number or another type of matrix belongs, or a number where a matrix
// does. The validator sees only their i64s, and what such a shader computes means nothing.
bool takes_matrix_for_number(const Shader& shader);

}  // namespace lockstep::fuzz
