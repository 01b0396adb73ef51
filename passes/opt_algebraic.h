// opt_algebraic with rules of the caller's own.
#pragma once

#include <functional>
#include <memory>

#include "passes/pass.h"
#include "passes/rules/rule_set.h"

namespace lockstep::passes {

Pass opt_algebraic_pass();
// `on_endless` is told if the rules never finish with some instruction. The shader is then valid, but half rewritten.
Pass opt_algebraic_pass(std::shared_ptr<const rules::RuleSet> rule_set, std::function<void(const Error&)> on_endless);

}  // namespace lockstep::passes
