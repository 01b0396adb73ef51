#include "fuzz/oracles/judge.h"

#include <algorithm>
#include <numeric>

#include "fuzz/generator/boundaries.h"
#include "fuzz/oracles/effects.h"
#include "fuzz/oracles/permissions.h"
#include "ir/assumptions.h"
#include "ir/interp/compare/comparer.h"
#include "ir/interp/compare/trials.h"
#include "ir/interp/machine/inputs_file.h"
#include "ir/text/text.h"
#include "smt/precision.h"
#include "support/random.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

// Of search_difference()'s sequence, every case gets the first two trials and a window of three more. It also
// gets one of the trials on boundaries, which are numbered on from there.
constexpr int kAllTrials = 48;
constexpr int kBoundaryTrials = 8;
constexpr uint64_t kFuel = 4000;
constexpr double kCheckSeconds = 1;
// Most of what looks like a loss is proved or confirmed at a glance. The rest gets more time in a small shader.
constexpr double kGlanceSeconds = 0.04;
constexpr size_t kSmallShader = 24;

std::string describe(const Counterexample& counterexample) {
  constexpr size_t kShown = 8;
  std::string text = counterexample.summary;
  for (const Observation& at :
       std::span(counterexample.differences).first(std::min(kShown, counterexample.differences.size()))) {
    const auto side = [&](const Scalar& value) {
      return value.type.is_void() ? at.note : print_scalar(value.type, value.bits);
    };
    text += cat("\n  ", at.name, at.lane == kAllLanes ? "" : cat(" in lane ", at.lane), ": ", side(at.before),
                " before, ", side(at.after), " after");
  }
  return text;
}

// Most values are at a format's boundary, and the rest are the shaders' constants and special values.
void favour_boundaries(Inputs& inputs, std::span<const Scalar> constants, uint64_t seed) {
  constexpr int kPerType = 12;
  Random random(seed);
  inputs.seed = random.next();
  inputs.palette.clear();
  for (int i = 0; i < kPerType; ++i) {
    for (const Type type : {kI8, kI16, kI32, kI64, kF16, kF32, kF64})
      inputs.palette.push_back({type, random_boundary(type, random)});
    if (!constants.empty()) inputs.palette.push_back(random.pick(constants));
  }
  inputs.fill = Fill::kSpecial;
}

Result<smt::CheckResult> check_within(const Pair& pair, double seconds, bool solver_only = false) {
  return smt::check(pair.before, pair.after,
                    {.contract = pair.contract,
                     .target = pair.target,
                     .assumptions = pair.assumptions,
                     .timeout_seconds = seconds,
                     .solver_only = solver_only});
}

Failure lost(const Judge& judge, const Pair& pair, std::string oracle, const Counterexample& found) {
  Failure result = judge.failure("permissions", std::move(oracle), found.summary);
  result.inputs = print_inputs(found.inputs, pair.before, &pair.after);
  return result;
}

std::optional<Counterexample> new_choice(const Pair& pair, uint64_t seed) {
  CompareOptions options = pair.compare_options();
  options.narrowing = smt::permitted_narrowing(pair.before);
  return search_new_choice(pair.before, pair.after, options, smt::permitted_narrowing(pair.after), seed, kAllTrials);
}

// Three can tell that AFTER has gained a permission: the instructions, the interpreter and the checker. Each alone is
// too ready to, so it takes two, and no proof. A plain loss needs no second.
Verdict gained_permission(const Judge& judge, const Pair& pair, const Losses& losses, const smt::CheckResult& result) {
  if (result.verdict == smt::Verdict::kProved) return std::nullopt;
  if (result.verdict == smt::Verdict::kRefuted) {
    const bool by_permission = result.counterexample->kind == Counterexample::Kind::kPermission;
    return judge.difference(by_permission ? "permissions" : "wrong-result", "checker", pair, *result.counterexample);
  }
  if (!losses.plain().empty()) return judge.failure("permissions", "instructions", losses.plain());
  // Both mistake a narrowing that has only moved, as past a saturate, so a weak suspicion needs the interpreter.
  if (!losses.is_weak_suspicion && result.gains_permission)
    return judge.failure("permissions", "checker", losses.suspicion);
  if (losses.suspicion.empty() && !result.gains_permission) return std::nullopt;
  return new_choice(pair, judge.seed).transform([&](const auto& found) { return lost(judge, pair, "checker", found); });
}

// A failure at a glance stands only if the checker finds no proof in its full time, except while it is being reduced.
Verdict on_losses(const Judge& judge, const Pair& pair, bool prove) {
  const CompareOptions options{
      .target = pair.target, .max_subgroup_size = pair.target.max_subgroup_size, .fuel = kFuel};
  if (const auto found = find_changed_effect(pair.before, pair.after, options, judge.seed, kAllTrials))
    return lost(judge, pair, "effects", *found);
  if (!judge.settings.proves) return std::nullopt;
  const Losses losses =
      find_losses(pair.before, smt::permitted_narrowing(pair.before), pair.after, smt::permitted_narrowing(pair.after));
  const auto verdict_on = [&](const Result<smt::CheckResult>& result) {
    return result ? gained_permission(judge, pair, losses, *result)
                  : judge.failure("interface", "checker", result.error().message);
  };
  if (!losses.plain().empty() || !losses.suspicion.empty()) {
    const Result<smt::CheckResult> glance = check_within(pair, kGlanceSeconds);
    Verdict verdict = verdict_on(glance);
    if (verdict && !judge.settings.explains) return verdict;
    prove |= verdict || (glance->verdict == smt::Verdict::kUnknown && pair.before.instruction_count() <= kSmallShader);
  }
  return prove ? verdict_on(judge.check(pair, false)) : std::nullopt;
}

}  // namespace

CompareOptions Pair::compare_options() const {
  return {.contract = contract,
          .target = target,
          .assumptions = with_finite_ranges(before, assumptions),
          .narrowing = contract.precision ? smt::permitted_narrowing(before) : NarrowingMap(),
          .max_subgroup_size = target.max_subgroup_size,
          .fuel = kFuel,
          .after_narrowing = contract.precision ? smt::permitted_narrowing(after) : NarrowingMap()};
}

void Judge::begin(std::string_view next_subject) {
  subject = next_subject;
  if (on_stage) on_stage(subject);
  count(Count::kRuns);
}

bool Judge::one_in(uint64_t many, uint64_t salt) const { return settings.thorough || mix(seed, salt) % many == 0; }

Failure Judge::failure(std::string cause, std::string oracle, std::string details) const {
  return {std::string(subject), std::move(cause), std::move(oracle), std::move(details)};
}

Failure Judge::blamed(Failure found) const {
  found.subject = subject;
  return found;
}

Failure Judge::difference(std::string cause, std::string oracle, const Pair& pair, Counterexample found) const {
  if (found.kind == Counterexample::Kind::kInterface) return failure("interface", std::move(oracle), found.summary);
  if (settings.thorough && settings.explains && found.given.empty())
    found = explain(pair.before, pair.after, found, pair.compare_options());
  Failure result = failure(std::move(cause), std::move(oracle),
                           cat(describe(found), "\nunder the contract: ", pair.contract.name()));
  result.before = print_shader(pair.before);
  result.after = print_shader(pair.after);
  result.inputs = print_inputs(found.inputs, pair.before, &pair.after);
  return result;
}

std::optional<Counterexample> Judge::search(const Pair& pair, bool all_trials) const {
  const CompareOptions options = pair.compare_options();
  const int window = 2 + static_cast<int>(seed % (kAllTrials - 4));
  SmallVector<int, kAllTrials + kBoundaryTrials> trials = {0, 1, window, window + 1, window + 2};
  trials.push_back(kAllTrials + static_cast<int>(seed % kBoundaryTrials));
  if (all_trials) {
    trials.resize(kAllTrials + kBoundaryTrials);
    std::ranges::iota(trials, 0);
  }
  interp::Survey survey;
  for (const Shader* shader : {&pair.before, &pair.after}) survey.add(*shader, true);
  interp::Comparer comparer(pair.before, pair.after, options);
  Search result;
  for (const int trial : trials) {
    Inputs inputs = interp::trial_inputs(pair.before, survey, options, seed, trial < kAllTrials ? trial : 0);
    if (trial >= kAllTrials) favour_boundaries(inputs, survey.constants, mix(seed, trial));
    result.add(comparer.compare(inputs));
    if (result.found) break;
  }
  if (result.answered != 0) count(Count::kCompared);
  return std::move(result.found);
}

Result<smt::CheckResult> Judge::check(const Pair& pair, bool solver_only) const {
  const double seconds = settings.thorough ? 4 * kCheckSeconds : solver_only ? kCheckSeconds / 4 : kCheckSeconds;
  Result<smt::CheckResult> result = check_within(pair, seconds, solver_only);
  if (result) count(static_cast<Count>(static_cast<int>(Count::kProved) + static_cast<int>(result->verdict)));
  return result;
}

Verdict Judge::same_meaning(const Pair& pair, bool prove) const {
  if (auto found = search(pair, settings.thorough))
    return difference("wrong-result", "interpreter", pair, std::move(*found));
  if (runs_passes(settings.mode)) return on_losses(*this, pair, prove);
  if (!prove || !settings.proves) return std::nullopt;
  const Result<smt::CheckResult> result = check(pair, false);
  if (!result) return failure("interface", "checker", result.error().message);
  if (result->verdict != smt::Verdict::kRefuted) return std::nullopt;
  return difference("wrong-result", "checker", pair, *result->counterexample);
}

}  // namespace lockstep::fuzz
