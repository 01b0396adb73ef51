// Proves a peephole rule: writes its two sides as two shaders at each width, and asks the checker.
#pragma once

#include <string>
#include <vector>

#include "passes/rules/rule.h"
#include "smt/check.h"

namespace lockstep::prove {

// The values for which a refuted rule fails.
enum class WrongFor : uint8_t {
  kUnsorted,  // It is not refuted, or no ordinary values were found and none were ruled out.
  kOrdinary,  // The counterexample has no NaN or Inf, and the results differ by more than a zero's sign.
  kSpecial,   // It is proved for all those.
};

struct Outcome {
  smt::CheckResult result;
  std::vector<std::string> hints;  // With refuted: what would make the rule hold.
  Shader before;                   // The last pair that was checked: the one at fault, unless the rule is proved.
  Shader after;
  // With refuted: the types at which it fails, and each component of each variable.
  rules::Typing typing;
  std::vector<uint64_t> values;
  WrongFor wrong_for = WrongFor::kUnsorted;
};

// The timeout is for the whole rule, which also sets the contract.
Result<Outcome> prove_rule(const rules::Rule& rule, const smt::CheckOptions& options = {});

bool computes_with_floats(const rules::Rule& rule);

}  // namespace lockstep::prove
