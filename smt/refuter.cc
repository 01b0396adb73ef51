#include "smt/refuter.h"

#include <algorithm>

#include "ir/semantics/float_rules.h"

namespace lockstep::smt {
namespace {

constexpr int kFirstTrials = 48;
constexpr int kLaterTrials = 400;
constexpr int kFirstPermissionTrials = 16;
constexpr int kLaterPermissionTrials = 112;

constexpr uint64_t kFullEfforts = 40;

uint64_t brief_effort(const Shader& shader) {
  return std::min<uint64_t>(25'000 * (shader.instruction_count() + 1), 12'000'000);
}

bool has_flag(const Shader& shader, Flag flag) {
  return std::ranges::any_of(shader.functions(), [&](const auto& function) {
    return std::ranges::any_of(function->instructions(), [&](const Instr* instr) { return instr->has(flag); });
  });
}

void add_to(Search& total, const Search& part) {
  total.answered += part.answered;
  total.out_of_fuel += part.out_of_fuel;
  if (!part.excused.empty()) total.excused = part.excused;
  if (!part.unanswered.empty()) total.unanswered = part.unanswered;
}

}  // namespace

Search Refuter::tally() const {
  Search total = tally_;
  if (guided_) add_to(total, guided_->tally());
  return total;
}

GuidedSearch& Refuter::guided() { return guided_ ? *guided_ : guided_.emplace(before_, after_, options_, 0); }

bool Refuter::explore_a_little() {
  constexpr uint64_t kSlice = 1'000'000;
  const uint64_t effort = std::min(kSlice, brief_effort(before_));
  if (std::optional<Counterexample> found = guided().run(effort)) {
    options_.fuel = guided().fuel();
    throw std::move(*found);
  }
  explored_ += effort;
  return explored_ < kFullEfforts * brief_effort(before_);
}

void Refuter::explore() {
  for (const uint64_t end = explored_ + brief_effort(before_); explored_ < end && explore_a_little();)
    budget_.check_time();
}

void Refuter::explore_fully() {
  for (const double rest = budget_.remaining() / 3; budget_.remaining() > rest && explore_a_little();)
    budget_.check_time();
}

void Refuter::run_trials(const CompareOptions& options, int first, int count) {
  constexpr int kBatch = 8;
  constexpr uint64_t kMostEffort = 6'000'000;
  uint64_t spent = 0;
  for (int at = first; at < first + count; at += kBatch) {
    budget_.check_time();
    const Search search = search_difference(before_, after_, options, 0, at, kBatch);
    if (search.found) throw Counterexample(*search.found);
    if (options.taken == 0) add_to(tally_, search);
    // Trials on a large kernel are dear, and guided ones go further.
    spent += search.effort;
    if (spent > kMostEffort) return;
  }
}

// Only those that BEFORE withholds somewhere can show anything.
void Refuter::take_permissions(int first, int count) {
  if (options_.contract.as_written) return;
  const int kept_denormals = FloatRules(after_, false).open_denormals() & ~FloatRules(before_, false).open_denormals();
  const std::pair<Taken, bool> kinds[] = {
      {kTakesNarrowing, options_.contract.precision && !options_.after_narrowing.empty()},
      {kTakesRewrites, options_.contract.algebraic && has_flag(before_, kExact)},
      {kTakesFlushing, kept_denormals != 0},
      {kTakesSpecials,
       options_.contract.algebraic && (has_flag(before_, kPreserve) || FloatRules(before_, true).has_masks())}};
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
    if (tally().out_of_fuel <= 4 * tally().answered) return;
    patient.fuel = fuel;
    for (const Fill fill : {Fill::kSmall, Fill::kTypical}) {
      budget_.check_time();
      const Comparison comparison =
          compare(before_, after_, {.subgroup_size = options_.min_subgroup_size, .active = 1, .fill = fill}, patient);
      if (comparison.before_ending == Ending::kOutOfFuel) break;
      if (comparison.outcome != Comparison::Outcome::kDifferent) continue;
      options_.fuel = fuel;
      throw Counterexample(comparison.counterexample);
    }
  }
}

void Refuter::replay(const Inputs& inputs) {
  const Comparison comparison = compare(before_, after_, inputs, options_);
  if (comparison.outcome == Comparison::Outcome::kDifferent) throw Counterexample(comparison.counterexample);
  guided().suggest(inputs);
}

}  // namespace lockstep::smt
