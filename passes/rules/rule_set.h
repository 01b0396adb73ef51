// Applies a list of rules to a function until none matches.
#pragma once

#include <map>
#include <span>
#include <utility>
#include <vector>

#include "ir/shader.h"
#include "passes/rules/match.h"
#include "passes/rules/rule.h"

namespace lockstep::rules {

class RuleSet {
 public:
  // Where several rules match, the first wins.
  explicit RuleSet(std::vector<Rule> rules);

  std::span<const Rule> rules() const { return rules_; }

  // Returns whether it changed anything. Fails, naming the rules at fault and leaving the function valid, if one
  // instruction sets off more rewrites than any list of rules that ends would need.
  Result<bool> apply(Function& function, const UniformTest& is_uniform) const;

  // Fails if the rules never finish with the left side of one of them, or if one of them can never match.
  Result<> check_usable() const;

 private:
  // Rules by their root's opcode and that of one of its sources, or kConst if none of those is an operation.
  using Key = std::pair<Op, Op>;

  std::vector<size_t> candidates(const Instr& instr) const;
  const Rule* rewrite(Instr& instr, const UniformTest& is_uniform, std::vector<Instr*>& pending) const;

  std::vector<Rule> rules_;
  std::map<Key, std::vector<size_t>> index_;
};

// The rules of passes/rules/algebraic.rules.
const RuleSet& shipped_rules();

}  // namespace lockstep::rules
