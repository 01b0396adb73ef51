// Runs the trials of trials.h: on two shaders for a difference, or on one to see how much it defines.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "ir/interp/compare/comparer.h"
#include "ir/interp/compare/trials.h"

namespace lockstep {

void Search::add(Comparison comparison) {
  out_of_fuel += comparison.before_ending == Ending::kOutOfFuel ? 1 : 0;
  undefined += comparison.before_ending == Ending::kUndefinedBehaviour ? 1 : 0;
  if (comparison.outcome == Comparison::Outcome::kNoAnswer) {
    unanswered = std::move(comparison.reason);
    return;
  }
  ++answered;
  if (comparison.outcome == Comparison::Outcome::kDifferent) found = std::move(comparison.counterexample);
  if (!comparison.reason.empty()) excused = std::move(comparison.reason);
}

Search search_difference(const Shader& before, const Shader& after, const CompareOptions& options, uint64_t seed,
                         int first, int count) {
  std::vector<int> trials(count);
  std::ranges::iota(trials, first);
  return search_difference(before, after, options, seed, trials);
}

Search search_difference(const Shader& before, const Shader& after, const CompareOptions& options, uint64_t seed,
                         std::span<const int> trials) {
  interp::Survey survey;
  for (const Shader* shader : {&before, &after})
    survey.add(*shader,
               std::ranges::any_of(trials, [](int trial) { return trial >= interp::kFirstTrialWithConstants; }));
  interp::Comparer comparer(before, after, options);
  Search search;
  for (const int trial : trials) {
    if (search.found) break;
    search.add(comparer.compare(interp::trial_inputs(before, survey, options, seed, trial)));
  }
  search.effort = comparer.effort();
  return search;
}

Definedness sample_definedness(const Shader& shader, const CompareOptions& options) {
  constexpr int kTrials = 24;
  constexpr int kEnough = 3;
  interp::Survey survey;
  survey.add(shader, false);
  const interp::Interface interface(shader);
  interp::World world(interface, options.assumptions, shader.vulkan_rules);
  interp::Machine machine(shader, world, options.target);
  std::vector<interp::Written> writes;
  Definedness seen;
  const auto sample = [&](Inputs inputs) {
    ++seen.runs;
    inputs.lenient_non_uniform = true;
    world.reset(inputs);
    const interp::Outcome& outcome = machine.run({.fuel = options.fuel});
    seen.undefined_runs += outcome.stop.ending == Ending::kUndefinedBehaviour ? 1 : 0;
    seen.defined_results += outcome.stop.ending == Ending::kOutOfFuel ? 1 : 0;
    if (outcome.stop.ending != Ending::kFinished) return;
    machine.collect_writes(writes);
    const auto is_number = [](const interp::Written& each) {
      return !each.value.undefined && !(each.type.is_float() && std::isnan(to_double(each.value.bits, each.type.bits)));
    };
    if (std::ranges::any_of(writes, is_number) || outcome.discarded != interp::to_lanes(inputs.helpers)) {
      ++seen.defined_results;
    } else if (std::ranges::any_of(writes, [](const interp::Written& each) { return each.value.undefined; })) {
      ++seen.undefined_results;
    }
  };
  while (seen.runs < kTrials && (seen.defined_results == 0 || seen.runs - seen.undefined_runs < kEnough)) {
    Inputs inputs = interp::trial_inputs(shader, survey, options, 0, seen.runs);
    inputs.whole_workgroup = false;
    sample(std::move(inputs));
  }
  // What the absent lanes would have shared is undefined. So now all are there, in subgroups of the sizes that kernels
  // are written for, the numbers are ones that can be sizes, and the workgroup is the first, which has work if any has.
  const std::pair<Fill, std::vector<Scalar>> fills[] = {
      {Fill::kUnit, {}}, {Fill::kTypical, {}}, {Fill::kUnit, {{kI32, 256}}}};
  for (const int size : {32, 64, 16, 8}) {
    for (const auto& [fill, palette] : fills) {
      if (seen.defined_results != 0 || seen.undefined_results == 0) return seen;
      Inputs inputs{.subgroup_size = interp::allowed_size(size, options),
                    .fill = fill,
                    .seed = static_cast<uint64_t>(size),
                    .palette = palette};
      inputs.active = interp::to_mask(interp::first_lanes(
          static_cast<int>(std::min<uint64_t>(inputs.subgroup_size, interp::invocations_of(shader)))));
      interp::run_whole_workgroup(inputs, shader, options, size);
      for (const uint64_t axis : {0, 4, 8}) inputs.values[{"in.WorkgroupId", axis}] = {kI32, 0};
      sample(std::move(inputs));
    }
  }
  return seen;
}

std::optional<Counterexample> search_new_choice(const Shader& before, const Shader& after,
                                                const CompareOptions& options, const NarrowingMap& after_narrowing,
                                                uint64_t seed, int count) {
  interp::Survey survey;
  for (const Shader* shader : {&before, &after}) survey.add(*shader, true);
  interp::Comparer comparer(before, after, options);
  for (int trial = 0; trial < count; ++trial) {
    Counterexample found{interp::trial_inputs(before, survey, options, seed, trial)};
    found.summary = comparer.find_new_choice(found.inputs, after_narrowing);
    if (!found.summary.empty()) return found;
  }
  return std::nullopt;
}

}  // namespace lockstep
