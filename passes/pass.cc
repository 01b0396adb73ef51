#include "passes/pass.h"

#include <algorithm>
#include <cassert>
#include <utility>

#include "ir/semantics/float_rules.h"
#include "passes/precision_guard.h"
#include "support/strings.h"

namespace lockstep::passes {

std::string Option::spell(int value) const {
  if (kind == Kind::kNumber) return cat(value);
  return value != 0 ? "true" : "false";
}

std::string Option::spell_default() const { return overrides_target() ? "target" : spell(default_value); }

Target Step::target(Target base) const {
  for (size_t i = 0; i < settings.size(); ++i) {
    const Option& option = pass->options[i];
    if (!settings[i].has_value()) continue;
    if (option.target_switch != nullptr) base.*option.target_switch = *settings[i] != 0;
    if (option.target_number != nullptr) base.*option.target_number = *settings[i];
  }
  return base;
}

std::string to_string(const Step& step) {
  std::vector<std::string> chosen;
  for (size_t i = 0; i < step.settings.size(); ++i) {
    const Option& option = step.pass->options[i];
    if (step.settings[i].has_value()) chosen.push_back(cat(option.name, "=", option.spell(*step.settings[i])));
  }
  return chosen.empty() ? cat(step.pass->name) : cat(step.pass->name, "(", join(chosen, ","), ")");
}

int PassContext::number(std::string_view option) const {
  const std::vector<Option>& options = step_.pass->options;
  const auto found = std::ranges::find(options, option, &Option::name);
  assert(found != options.end() && !found->overrides_target());
  return step_.settings[found - options.begin()].value_or(found->default_value);
}

void PassContext::note(std::string text) const {
  if (notes_ != nullptr && !std::ranges::contains(*notes_, text)) notes_->push_back(std::move(text));
}

bool run_pass(Shader& shader, const Step& step, const Target& target, std::vector<std::string>* notes) {
  const PassContext context(step, target, notes);
  if (step.pass->rounds_to_nearest && FloatRules(shader, true).toward_zero() != 0) {
    context.note("skipped, since the shader rounds toward zero");
    return false;
  }
  if (!declares_relaxed_precision(shader)) return step.pass->run(shader, context);
  // What the guard declares may make two instructions alike, and so give the pass more to do.
  for (bool progress = false;; progress = true) {
    const PrecisionGuard guard(shader);
    if (!step.pass->run(shader, context)) return progress;
    // Under the precision contract a value stops being low on purpose: it has been lowered.
    if (!guard.settle(shader, !step.pass->contract.precision)) return true;
  }
}

}  // namespace lockstep::passes
