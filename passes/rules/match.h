// Matches the left side of one rule against one instruction.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "ir/instr.h"
#include "passes/rules/rule.h"

namespace lockstep::rules {

// Whether `value` is the same in all lanes that run `user` together.
using UniformTest = std::function<bool(const Instr& value, const Instr& user)>;

struct Match {
  const Typing* typing = nullptr;
  std::vector<Operand> values;     // For each variable.
  std::vector<Instr*> operations;  // Each before its sources; the root is first.
};

// Fails, naming the place, if the rule has something that the matcher cannot look for or cannot check.
Result<> check_matchable(const Rule& rule);

// The rule must be matchable. Tries both orders of every commutative operation, until the conditions hold as well.
std::optional<Match> match(const Rule& rule, Instr& root, const UniformTest& is_uniform);

}  // namespace lockstep::rules
