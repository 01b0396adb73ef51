// Applies peephole rules. Most miscompiles are one wrong algebraic line, so the lines are data, each proved by itself
// (passes/rules/algebraic.rules), and this pass is only the matcher's driver.
//
// The alternative, a switch over opcodes in C++, could only be fuzzed and never be proved once for all shaders.

#include "passes/opt_algebraic.h"

#include <algorithm>
#include <cassert>
#include <optional>

#include "ir/analysis/divergence.h"

namespace lockstep::passes {
namespace {

constexpr int kMaxSweeps = 256;

Result<bool> rewrite(Function& function, const rules::RuleSet& rule_set) {
  for (int sweep = 0; sweep < kMaxSweeps; ++sweep) {
    // Made on the first question. It does not know later instructions, so those wait for the next sweep.
    std::optional<Divergence> divergence;
    uint32_t known = 0;
    const auto is_uniform = [&](const Instr& value, const Instr& user) {
      if (!divergence) {
        divergence.emplace(function);
        known = function.id_bound();
      }
      return value.id() < known && user.id() < known && !divergence->is_divergent_at(&value, &user);
    };
    const Result<bool> changed = rule_set.apply(function, is_uniform);
    if (!changed) return changed;
    if (!*changed) return sweep > 0;
  }
  return fail(rule_set.rules().front().file + ": rewriting would never end; the rules keep matching");
}

bool run(Shader& shader, const rules::RuleSet& rule_set, const std::function<void(const Error&)>& on_endless) {
  return for_each_function(shader, [&](Function& function) {
    const Result<bool> changed = rewrite(function, rule_set);
    if (!changed) on_endless(changed.error());
    return changed.value_or(true);
  });
}

}  // namespace

Pass opt_algebraic_pass() {
  return {.name = "opt_algebraic",
          .summary = "Applies proved peephole rules",
          .contract = {.algebraic = true},
          .run =
              [](Shader& shader, const PassContext& /*context*/) {
                return run(shader, rules::shipped_rules(),
                           [](const Error&) { assert(false && "the shipped rules end"); });
              },
          .rounds_to_nearest = true};
}

Pass opt_algebraic_pass(std::shared_ptr<const rules::RuleSet> rule_set, std::function<void(const Error&)> on_endless) {
  Pass pass = opt_algebraic_pass();
  pass.contract.precision =
      std::ranges::any_of(rule_set->rules(), [](const rules::Rule& rule) { return rule.algebraic && rule.narrows(); });
  pass.run = [rule_set = std::move(rule_set), on_endless = std::move(on_endless)](Shader& shader, const PassContext&) {
    return run(shader, *rule_set, on_endless);
  };
  return pass;
}

}  // namespace lockstep::passes
