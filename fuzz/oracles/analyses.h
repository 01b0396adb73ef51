// Second opinions on the analyses that passes rely on. A wrong answer spoils a rewrite only in the rare shader in which
// a pass asks that very question, so these ask every question of every shader.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "ir/narrowing.h"
#include "ir/shader.h"

namespace lockstep::fuzz {

// What an analysis says of two instructions of one function.
using Relation = std::function<bool(const Instr* value, const Instr* at)>;
using Analysis = std::function<Relation(const Function&)>;

// The analyses of ir/analysis, in the form that the functions below take.
Relation claimed_uniformity(const Function& function);
Relation claimed_dominance(const Function& function);
NarrowingMap claimed_narrowing(const Shader& shader);

// Each of these describes one wrong answer, or is empty. `seed` picks the inputs or the questions.

// A value that is said to be uniform, and in which the lanes of the interpreter differ.
std::string find_false_uniformity(const Shader& shader, const Analysis& is_uniform, uint64_t seed);
// Where a search for a path that avoids the one instruction and reaches the other has another result.
std::string find_wrong_dominance(const Shader& shader, const Analysis& dominates, uint64_t seed);
// Where the checker's own reading of docs/precision.md narrows otherwise.
std::string find_wrong_narrowing(const Shader& shader, const NarrowingMap& claimed);

}  // namespace lockstep::fuzz
