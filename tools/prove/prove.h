// Proves a peephole rule: writes its two sides as two shaders at each width, and asks the checker.
#pragma once

#include <string>
#include <vector>

#include "passes/rules/rule.h"
#include "smt/check.h"

namespace lockstep::prove {

struct Options {
  smt::CheckOptions check;  // Its timeout is for the whole rule; its contract is ignored.
  // Also for variables that hold an undefined value, as they may in a real shader.
  bool undefined_values = false;
};

struct Outcome {
  smt::CheckResult result;
  std::vector<std::string> hints;  // With refuted: what would make the rule hold.
  Shader before;                   // The last pair that was checked: the one at fault, unless the rule is proved.
  Shader after;
};

Result<Outcome> prove_rule(const rules::Rule& rule, const Options& options = {});

}  // namespace lockstep::prove
