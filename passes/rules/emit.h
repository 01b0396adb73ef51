// Turns the terms of a rule into instructions. The prover and the rewriter both use this, so what is proved is what is
// written.
#pragma once

#include <optional>
#include <span>

#include "ir/builder.h"
#include "ir/formulas/expand.h"
#include "passes/rules/rule.h"

namespace lockstep::rules {

// A rule with its types and variables chosen.
struct Instance {
  const Rule& rule;
  const Typing& typing;
  std::span<const Operand> values;  // One for each component of each variable.
  int components = 1;               // Of each of those. More only if is_plain_alu().
  // If given, the value of each node that is written goes there, before its swizzle.
  std::vector<formulas::Value>* trace = nullptr;
  // Each node for which may_skip() holds loses nothing: an i2imp is left out, and a float is made in 64 bits.
  bool skips_narrowing = false;
};

// Writes the term `node`. Its float operations get `float_flags`. With `fold`, what is constant is computed instead.
Operand emit(Builder& builder, const Instance& instance, int node, uint16_t float_flags, bool fold = false);
// The same for a term that may be a vector.
formulas::Value emit_vector(Builder& builder, const Instance& instance, int node, uint16_t float_flags);
// Fails if a formula that the rule uses does not fit those types.
Result<> can_emit(const Rule& rule, const Typing& typing);

// The value of the term `node`, if all that it reads is constant and it has exactly one result.
std::optional<Bits> evaluate(const Instance& instance, int node);

// Whether the conditions can be shown to hold from constants and opcodes alone. Leaves out uniform().
bool conditions_hold(const Instance& instance);

// `operand` without modifiers, by way of a new instruction if it has any.
Operand without_modifiers(Builder& builder, const Operand& operand);

// In a rule of NIR's: whether that source of a node is a narrowing that may be dropped, since the node converts it
// again. That is so of an i2imp by its definition, and in an inexact rule of any conversion to a float.
bool may_skip(const Rule& rule, const Node& user, size_t source);
// For such a source, the conversion that gives a float of 64 bits instead; or mov, for an i2imp.
Op without_loss(const Node& conversion);

bool is_alu_only(const Rule& rule);
// Whether this node is one instruction of the IR on scalars, or a scalar leaf.
bool is_plain(const Rule& rule, const Typing& typing, int node);
// Whether all its nodes are, with no lane or subgroup operation among them.
bool is_plain_alu(const Rule& rule, const Typing& typing);

}  // namespace lockstep::rules
