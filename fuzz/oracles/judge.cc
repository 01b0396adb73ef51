#include "fuzz/oracles/judge.h"

#include <algorithm>

#include "ir/interp/machine/inputs_file.h"
#include "ir/text/text.h"
#include "smt/precision.h"
#include "support/random.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

// Of search_difference()'s sequence, every case gets the first two trials and a window of three more.
constexpr int kAllTrials = 48;
constexpr uint64_t kFuel = 4000;
constexpr double kCheckSeconds = 1;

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

// The checker alone is too ready to say that AFTER has gained a permission, so the interpreter must show where.
Verdict new_choice(const Judge& judge, const Pair& pair) {
  CompareOptions options = pair.compare_options();
  options.narrowing = smt::permitted_narrowing(pair.before);
  const std::optional<Counterexample> found =
      search_new_choice(pair.before, pair.after, options, smt::permitted_narrowing(pair.after), judge.seed, kAllTrials);
  if (!found) return std::nullopt;
  Failure result = judge.failure("permissions", "checker", found->summary);
  result.inputs = print_inputs(found->inputs, pair.before, &pair.after);
  return result;
}

}  // namespace

CompareOptions Pair::compare_options() const {
  return {.contract = contract,
          .target = target,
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
  const std::array few = {0, 1, window, window + 1, window + 2};
  Search result = all_trials ? search_difference(pair.before, pair.after, options, seed, 0, kAllTrials)
                             : search_difference(pair.before, pair.after, options, seed, few);
  if (result.answered != 0) count(Count::kCompared);
  return std::move(result.found);
}

Result<smt::CheckResult> Judge::check(const Pair& pair, bool solver_only) const {
  Result<smt::CheckResult> result = smt::check(pair.before, pair.after,
                                               {.contract = pair.contract,
                                                .target = pair.target,
                                                .timeout_seconds = settings.thorough ? 4 * kCheckSeconds
                                                                   : solver_only     ? kCheckSeconds / 4
                                                                                     : kCheckSeconds,
                                                .solver_only = solver_only});
  if (result) count(static_cast<Count>(static_cast<int>(Count::kProved) + static_cast<int>(result->verdict)));
  return result;
}

Verdict Judge::same_meaning(const Pair& pair, bool prove) const {
  if (auto found = search(pair, settings.thorough))
    return difference("wrong-result", "interpreter", pair, std::move(*found));
  if (!prove || !settings.proves) return std::nullopt;
  const Result<smt::CheckResult> result = check(pair, false);
  if (!result) return failure("interface", "checker", result.error().message);
  if (result->gains_permission && runs_passes(settings.mode)) return new_choice(*this, pair);
  if (result->verdict != smt::Verdict::kRefuted) return std::nullopt;
  return difference("wrong-result", "checker", pair, *result->counterexample);
}

}  // namespace lockstep::fuzz
