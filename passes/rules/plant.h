// Writes the left side of a rule, so that a generator can aim at the matcher.
#pragma once

#include <functional>

#include "ir/builder.h"
#include "passes/rules/rule.h"
#include "support/random.h"

namespace lockstep::rules {

// Gives a value of a scalar type, without modifiers. `uniform` says that the rule matches only a uniform one.
using ValueSource = std::function<Operand(Type type, bool uniform)>;

// Returns the root, or null if it found no constants that meet the rule's conditions.
Instr* plant(Builder& builder, const Rule& rule, const Typing& typing, Random& random, const ValueSource& pick);

// The left side of a random shipped rule at a random width, now and then with a detail that must stop the match: a
// constant that breaks a condition, or a float control that forbids the rule.
Instr* plant(Builder& builder, Random& random, const ValueSource& pick);

}  // namespace lockstep::rules
