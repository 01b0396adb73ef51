#include "app/prove/verifier.h"

#include <algorithm>

#include "app/report/verdict.h"
#include "ir/interp/machine/inputs_file.h"
#include "ir/text/text.h"
#include "support/strings.h"

namespace lockstep::prove {

Result<bool> Verifier::verify(const passes::StepReport& step) {
  // A pass that denies its change must not escape the proof.
  if (!step.changed && print_shader(step.before) == print_shader(step.after)) return true;
  smt::CheckOptions options = options_;
  if (!options.contract.as_written) options.contract = step.step.pass->contract;
  options.target = step.target;
  const std::string name = to_string(step.step);
  if (!options.dump_directory.empty()) options.dump_directory += cat("/", steps_.size() + 1, "_", step.step.pass->name);

  const Result<smt::CheckResult> result = smt::check(step.before, step.after, options);
  if (!result) return fail(cat("after ", name, ": ", result.error().message));
  used_ = steps_.empty() ? options.contract : used_ | options.contract;
  steps_.push_back({name, *result});
  cases_.push_back(report::to_case(cat("step ", steps_.size(), ": ", name), *result));
  if (keep_shaders_) report::attach_shaders(cases_.back(), step.before, step.after);
  if (result->has_run()) inputs_file_ = print_inputs(result->counterexample->inputs, step.before, &step.after);
  return result->verdict != smt::Verdict::kRefuted;
}

const Verifier::Step* Verifier::worst() const {
  const auto found =
      std::ranges::max_element(steps_, {}, [](const Step& step) { return report::severity(step.result.verdict); });
  return found == steps_.end() || found->result.verdict == smt::Verdict::kProved ? nullptr : &*found;
}

Result<smt::CheckResult> Verifier::conclude(const Shader& original, const Shader& result) const {
  if (steps_.empty()) {
    return smt::check(original, result, options_).transform([](smt::CheckResult same) {
      if (same.verdict == smt::Verdict::kProved && !same.vacuous) same.reason = "no pass changed the shader";
      return same;
    });
  }
  if (const Step* step = worst()) {
    smt::CheckResult whole = step->result;
    whole.reason = cat(step->pass, ": ", whole.reason);
    return whole;
  }
  smt::CheckResult whole = {.verdict = smt::Verdict::kProved};
  for (const Step& step : steps_) {
    whole.vacuous |= step.result.vacuous;
    if (whole.warnings.empty()) whole.warnings = step.result.warnings;
    whole.queries += step.result.queries;
    whole.seconds += step.result.seconds;
    for (const std::string& assumption : step.result.assumptions) {
      if (!std::ranges::contains(whole.assumptions, assumption)) whole.assumptions.push_back(assumption);
    }
  }
  whole.reason = cat(steps_.size(), steps_.size() == 1 ? " step" : " steps", " that changed the shader (", used_.name(),
                     ")", whole.vacuous ? ", but vacuously: see the steps" : "");
  return whole;
}

}  // namespace lockstep::prove
