#include "smt/refuter.h"

#include <algorithm>

#include "ir/semantics/float_rules.h"

namespace lockstep::smt {
namespace {

constexpr int kFirstTrials = 48;
constexpr int kLaterTrials = 400;
constexpr int kFirstPermissionTrials = 16;
constexpr int kLaterPermissionTrials = 112;

bool has_flag(const Shader& shader, Flag flag) {
  return std::ranges::any_of(shader.functions(), [&](const auto& function) {
    return std::ranges::any_of(function->instructions(), [&](const Instr* instr) { return instr->has(flag); });
  });
}

}  // namespace

void Refuter::run_trials(const CompareOptions& options, int first, int count) {
  constexpr int kBatch = 8;
  for (int at = first; at < first + count; at += kBatch) {
    budget_.check_time();
    const Search search = search_difference(before_, after_, options, 0, at, kBatch);
    if (search.found) throw Counterexample(*search.found);
    answered_ += search.answered;
    out_of_fuel_ += search.out_of_fuel;
  }
}

// Only those that BEFORE withholds somewhere can show anything.
void Refuter::take_permissions(int first, int count) {
  if (options_.contract.as_written) return;
  const int kept_denormals = FloatRules(after_, false).open_denormals() & ~FloatRules(before_, false).open_denormals();
  const std::pair<Taken, bool> kinds[] = {{kTakesNarrowing, options_.contract.precision && !options_.after_narrowing.empty()},
                                          {kTakesRewrites, options_.contract.algebraic && has_flag(before_, kExact)},
                                          {kTakesFlushing, kept_denormals != 0},
                                          {kTakesSpecials, options_.contract.algebraic && has_flag(before_, kPreserve)}};
  CompareOptions taking = options_;
  for (const auto& [taken, may_show] : kinds) {
    taking.taken = taken;
    if (may_show) run_trials(taking, first, count);
  }
}

void Refuter::try_first() { run_trials(options_, 0, kFirstTrials); }

void Refuter::try_more() {
  take_permissions(0, kFirstPermissionTrials);
  run_trials(options_, kFirstTrials, kLaterTrials);
  take_permissions(kFirstPermissionTrials, kLaterPermissionTrials);
}

// Where hardly a run has ended, one lane gets fuel for a loop of some millions of instructions.
void Refuter::try_long_runs() {
  constexpr std::array<uint64_t, 2> kFuels = {400'000, 12'000'000};
  CompareOptions patient = options_;
  for (const uint64_t fuel : kFuels) {
    if (out_of_fuel_ <= 4 * answered_) return;
    patient.fuel = fuel;
    for (const Fill fill : {Fill::kSmall, Fill::kTypical}) {
      budget_.check_time();
      const Comparison comparison =
          compare(before_, after_, {.subgroup_size = options_.min_subgroup_size, .active = 1, .fill = fill}, patient);
      if (comparison.before_ending == Ending::kOutOfFuel) break;
      options_.fuel = fuel;
      out_of_fuel_ = 0;
      if (comparison.outcome == Comparison::Outcome::kDifferent) throw Counterexample(comparison.counterexample);
    }
  }
}

void Refuter::replay(const Inputs& inputs) const {
  const Comparison comparison = compare(before_, after_, inputs, options_);
  if (comparison.outcome == Comparison::Outcome::kDifferent) throw Counterexample(comparison.counterexample);
}

}  // namespace lockstep::smt
