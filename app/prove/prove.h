// Proves a peephole rule: writes its two sides as two shaders at each width, and asks the checker.
#pragma once

#include <string>
#include <vector>

#include "passes/rules/rule.h"
#include "smt/check.h"

namespace lockstep::prove {

struct Outcome {
  smt::CheckResult result;
  std::vector<std::string> hints;  // With refuted: what would make the rule hold.
  Shader before;                   // The last pair that was checked: the one at fault, unless the rule is proved.
  Shader after;
};

// The timeout is for the whole rule, which also sets the contract.
Result<Outcome> prove_rule(const rules::Rule& rule, const smt::CheckOptions& options = {});

}  // namespace lockstep::prove
