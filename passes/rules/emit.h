// Turns the terms of a rule into instructions. The prover and the rewriter both use this, so what is proved is what is
// written.
#pragma once

#include <optional>
#include <span>

#include "ir/builder.h"
#include "passes/rules/rule.h"

namespace lockstep::rules {

// A rule with its types and variables chosen.
struct Instance {
  const Rule& rule;
  const Typing& typing;
  std::span<const Operand> values;  // One for each variable, all with `components` components.
  int components = 1;               // More only if the rule has nothing but ALU operations.
};

// Writes the term `node`. Its float operations get `float_flags`. With `fold`, what is constant is computed instead.
Operand emit(Builder& builder, const Instance& instance, int node, uint16_t float_flags, bool fold = false);

// The value of the term `node`, if all that it reads is constant and it has exactly one result.
std::optional<Bits> evaluate(const Instance& instance, int node);

// Whether the conditions can be shown to hold from constants and opcodes alone. Leaves out uniform().
bool conditions_hold(const Instance& instance);

// `operand` without modifiers, by way of a new instruction if it has any.
Operand without_modifiers(Builder& builder, const Operand& operand);

bool is_alu_only(const Rule& rule);

}  // namespace lockstep::rules
