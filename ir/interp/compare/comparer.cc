#include "ir/interp/compare/comparer.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "ir/interp/compare/allowed.h"
#include "ir/interp/machine/run.h"
#include "support/strings.h"

namespace lockstep {
namespace interp {
namespace {

constexpr int kChoices = 5;
constexpr uint64_t kAfterFuelFactor = 16;
constexpr size_t kMaxDifferences = 64;

Comparison no_answer(std::string_view side, const Stop& stop) {
  return {Comparison::Outcome::kNoAnswer, cat(side, ": ", to_string(stop.ending), ": ", stop.reason)};
}

Comparison excused(Choice choice, uint32_t line = 0) {
  return {Comparison::Outcome::kSame,
          cat("the difference rests on ", describe(choice), line != 0 ? cat(", at its line ", line) : "")};
}

std::string stop_of(const Outcome& outcome) {
  const uint32_t line = outcome.stopped_at != nullptr ? outcome.stopped_at->location.line : 0;
  return line != 0 ? cat(outcome.stop.reason, " (line ", line, ')') : outcome.stop.reason;
}

std::string side_text(const Scalar& value, bool present) { return present ? to_string(value) : "not written"; }

std::string describe_taken(uint8_t taken) {
  constexpr std::array kWords = {"holds in 16 bits what only it declares RelaxedPrecision",
                                 "fuses or regroups what only BEFORE declares NoContraction",
                                 "flushes a denormal that only BEFORE preserves",
                                 "ignores an Inf, a NaN or the sign of a zero that only BEFORE preserves"};
  return taken == 0 ? "" : cat(", if AFTER ", kWords[std::countr_zero(taken)]);
}

}  // namespace

Comparer::Comparer(const Shader& before, const Shader& after, const CompareOptions& options)
    : before_shader_(before),
      allowed_(choices_between(before, after, options.contract)),
      needs_quads_(needs_quads(before) || needs_quads(after)),
      options_(options),
      interface_(before, &after),
      world_(interface_, options.assumptions, before.vulkan_rules),
      before_(before, world_, options.target),
      after_(after, world_, options.target) {}

RunSettings Comparer::after_settings() const {
  return {.fuel = (kAfterFuelFactor * before_.outcome().steps) + options_.fuel,
          .follow_undefined = true,
          .choice = choice_,
          .taken = inputs_.taken,
          .narrowing = (inputs_.taken & kTakesNarrowing) != 0 ? &options_.after_narrowing : nullptr};
}

Comparison Comparer::compare(const Inputs& inputs, Observer* of_before, Observer* of_after) {
  inputs_ = possible(inputs);
  world_.reset(inputs_);
  first_place_.reset();
  if (before_shader_.vulkan_rules && !inputs_.whole_workgroup &&
      inputs_.active.count() > invocations_of(before_shader_))
    return {
        Comparison::Outcome::kNoAnswer, "more lanes are active than the workgroup has", {}, Ending::kBrokenAssumption};
  if (const Stop& stop = before_.run({.fuel = options_.fuel, .observer = of_before}).stop;
      stop.ending != Ending::kFinished) {
    Comparison none = no_answer("BEFORE", stop);
    none.before_ending = stop.ending;
    return none;
  }
  Comparison result = compare_runs(of_after);
  if (result.outcome == Comparison::Outcome::kDifferent && inputs_.taken != 0) {
    result.counterexample.kind = Counterexample::Kind::kPermission;
    result.counterexample.summary += describe_taken(inputs_.taken);
  }
  const bool is_open =
      result.outcome == Comparison::Outcome::kDifferent && rests_on_absent_lanes(result.counterexample);
  return is_open ? confirm_in_workgroup(std::move(result)) : result;
}

Comparison Comparer::compare_runs(Observer* of_after) {
  Comparison result;
  for (choice_ = 0; choice_ < kChoices; ++choice_) {
    tracked_after_.reset();
    RunSettings settings = after_settings();
    settings.observer = choice_ == 0 ? of_after : nullptr;
    const Outcome& after = after_.run(settings);
    const Ending ending = after.stop.ending;
    const bool foreign = after_.memory().read_from_other_subgroup();
    if (foreign && after.followed_undefined)
      return {Comparison::Outcome::kNoAnswer, "AFTER depends on shared memory that another subgroup may write"};
    if (ending != Ending::kFinished && ending != Ending::kUndefinedBehaviour && ending != Ending::kNeverEnds)
      return choice_ == 0 ? no_answer("AFTER", after.stop) : result;

    if (options_.only_undefined) {
      if (ending != Ending::kUndefinedBehaviour || after.stop.is_unavoidable) return result;
      return {Comparison::Outcome::kDifferent,
              "",
              {.inputs = inputs_,
               .summary = "AFTER has undefined behaviour: " + stop_of(after),
               .kind = Counterexample::Kind::kUndefined}};
    }
    undefined_matters_ = after.followed_undefined;
    mismatches_.clear();
    const std::string other = other_difference();
    if (other.empty()) find_mismatches();
    if (!world_.broken_assumption().empty()) return {Comparison::Outcome::kNoAnswer, world_.broken_assumption()};
    // A barrier may have been needless, which one subgroup cannot tell.
    if (after.barriers != before_.outcome().barriers) result.reason = "the barriers differ, but no result was seen to";
    if (!other.empty() || !mismatches_.empty()) result = judge(other);
    if (result.outcome == Comparison::Outcome::kDifferent || !undefined_matters_ || foreign) break;
  }
  return result;
}

// A difference that is not one of values, in words.
std::string Comparer::other_difference() const {
  const Outcome& before = before_.outcome();
  const Outcome& after = after_.outcome();
  const std::string reason = stop_of(after);
  if (after.stop.ending == Ending::kNeverEnds) return cat("AFTER never ends, and BEFORE does: ", reason);
  if (after.stop.ending != Ending::kFinished) return cat("AFTER has undefined behaviour, and BEFORE none: ", reason);
  if (before.discarded != after.discarded) {
    const int lane = lowest(before.discarded ^ after.discarded);
    return cat("only ", has(before.discarded, lane) ? "BEFORE" : "AFTER", " discards lane ", lane);
  }

  return "";
}

void Comparer::find_mismatches() {
  before_.collect_seen_writes(writes_);
  for (const Machine::Written& written : writes_) add_mismatch(written, after_.written_at(written.place));
  after_.collect_writes(writes_);
  for (const Machine::Written& written : writes_) {
    // An output that BEFORE leaves unwritten is undefined, but a buffer keeps what it held.
    if (interface_.space(written.place.space).keeps_contents() && !before_.written_at(written.place))
      add_mismatch(std::nullopt, written);
  }
}

void Comparer::add_mismatch(const std::optional<Machine::Written>& before,
                            const std::optional<Machine::Written>& after) {
  if (before && before->value.undefined) return;
  const Machine::Written& either = before ? *before : *after;
  const bool after_undefined = after && after->value.undefined;
  if (after_undefined && after_.memory().read_from_other_subgroup()) return;
  undefined_matters_ |= after_undefined;

  const uint64_t expected = before ? before->value.bits : world_.read(either.place, either.type);
  std::optional<uint64_t> actual;
  if (after || interface_.space(either.place.space).keeps_contents())
    actual = after ? after->value.bits : world_.read(either.place, either.type);
  if (actual == expected) return;
  if (options_.assumptions.ignores_zero_sign && either.type.is_float() && actual &&
      (*actual ^ expected) == sign_bit(either.type.bits) && to_double(expected, either.type.bits) == 0)
    return;
  mismatches_.push_back({either.place, either.type, either.lane, expected, actual, before.has_value(),
                         after.has_value(), after_undefined});
}

const Outcome& Comparer::track_before(const Operations* other) {
  RunSettings settings{.fuel = options_.fuel,
                       .allowed = allowed_,
                       .narrowing = options_.contract.precision ? &options_.narrowing : nullptr,
                       .own = other == nullptr ? operations_.data() : nullptr,
                       .other = other};
  if (other != nullptr) settings.allowed->exact_functions = untouched_functions(operations_[0], *other);
  const Outcome& outcome = before_.run(settings);
  for (Mismatch& mismatch : mismatches_) {
    const std::optional<Written> written = before_.written_at(mismatch.place);
    mismatch.bound = before_.undecided_at(mismatch.place).value_or(written ? written->value.bound : ErrorBound{});
  }
  return outcome;
}

void Comparer::track_after(bool half_as_single) {
  if (tracked_after_ == half_as_single) return;
  RunSettings settings = after_settings();
  settings.allowed = allowed_;
  settings.allowed->reconvergence = settings.allowed->requests = false;
  settings.allowed->exact_functions.set();
  settings.allowed->all_round = true;
  settings.allowed->half_as_single = half_as_single;
  settings.own = tracked_after_ ? nullptr : &operations_[1];
  settings.other = operations_.data();
  tracked_after_ = half_as_single;
  after_.run(settings);
}

// Whether AFTER may have taken another path only because a choice fell otherwise, or it rounds in its own way.
std::optional<Choice> Comparer::control_excuse() const {
  const Outcome& before = before_.outcome();
  const Outcome& after = after_.outcome();
  if (before.control.is_anything()) return before.control.why;
  if (after.control.nan_bits) return Choice::kNanBits;
  if (options_.contract.algebraic && before.touched && after.control.is_anything()) return after.control.why;
  return std::nullopt;
}

std::optional<Choice> Comparer::excuse(const Mismatch& mismatch) {
  const ErrorBound& bound = mismatch.bound;
  if (bound.is_anything()) return bound.why;
  const int width = mismatch.type.bits;
  const bool may_be_float = mismatch.after && width >= 16;
  const double expected = may_be_float ? to_double(mismatch.before, width) : 0;
  const double actual = may_be_float ? to_double(*mismatch.after, width) : 1;
  if (mismatch.after && allows({mismatch.before, bound}, width, *mismatch.after))
    return bound.any_nan ? Choice::kNanBits : bound.why;

  const ErrorBound& control = before_.outcome().control;
  track_after(std::max(bound.level, control.level) < Level::kNarrowed);
  const std::optional<Written> written = after_.written_at(mismatch.place);
  const ErrorBound own = after_.undecided_at(mismatch.place).value_or(written ? written->value.bound : ErrorBound{});
  if (own.nan_bits || (own.any_nan && std::isnan(expected))) return Choice::kNanBits;

  // BEFORE's bound covers every choice but a rewrite, which may be worse conditioned, and so may be its branches.
  if (!options_.contract.algebraic) return std::nullopt;
  if (own.is_anything() && control.level != Level::kFirm) return control.why;
  if (bound.level == Level::kFirm) return std::nullopt;
  if (own.is_anything()) return bound.why;
  // AFTER's own rounding does not excuse the sign of a zero that BEFORE is sure of.
  if (expected == actual || !may_be_float) return std::nullopt;
  return std::abs(actual - expected) <= kSlack * (bound.error + own.error) ? std::optional(bound.why) : std::nullopt;
}

Comparison Comparer::judge(const std::string& other) {
  if (other.empty() && is_reordering()) return excused(Choice::kAtomicOrder);
  operations_ = {};
  const Outcome& before = track_before(nullptr);
  // A run that stops short of where it got as written has no bounds for what comes later.
  if (before.stop.ending != Ending::kFinished) return no_answer("BEFORE", before.stop);
  const auto is_rounding = [](const Mismatch& mismatch) {
    return mismatch.after && !mismatch.bound.is_anything() && mismatch.bound.why != Choice::kApproximation &&
           allows({mismatch.before, mismatch.bound}, mismatch.type.bits, *mismatch.after);
  };
  if (other.empty() && std::ranges::all_of(mismatches_, is_rounding)) return excused(*excuse(mismatches_.back()));
  const bool narrows = options_.contract.precision && !options_.narrowing.empty();
  track_after(before.control.level < Level::kNarrowed && !narrows);
  if (after_.outcome().stop.ending == Ending::kUnsupported) return no_answer("AFTER", after_.outcome().stop);
  // Of two that are equal as written, one may have been narrowed and the other not.
  std::erase_if(operations_[1].keys, [&](const auto& entry) {
    const auto own = operations_[0].keys.find(entry.first);
    return own != operations_[0].keys.end() && own->second.may_narrow && own->second.all > entry.second.all;
  });
  if (before.touched) track_before(&operations_[1]);

  if (!other.empty()) {
    if (const auto choice = control_excuse()) return excused(*choice);
    Counterexample found{inputs_, other};
    if (after_.outcome().stop.ending != Ending::kFinished) found.kind = Counterexample::Kind::kUndefined;
    return {Comparison::Outcome::kDifferent, "", std::move(found)};
  }
  // So that AFTER runs at most once more for each way of counting its 16-bit operations.
  std::ranges::partition(mismatches_, [](const Mismatch& mismatch) { return mismatch.bound.level < Level::kNarrowed; });
  Choice last_excuse = Choice::kNone;
  const uint32_t line = mismatches_.back().bound.line;
  std::erase_if(mismatches_, [&](const Mismatch& mismatch) {
    const auto choice = excuse(mismatch);
    last_excuse = choice.value_or(last_excuse);
    return choice.has_value();
  });
  if (mismatches_.empty()) return excused(last_excuse, line);
  std::ranges::sort(mismatches_, {}, [](const Mismatch& mismatch) { return std::pair(mismatch.lane, mismatch.place); });
  mismatches_.resize(std::min(mismatches_.size(), kMaxDifferences));
  first_place_ = mismatches_.front().place;
  return {Comparison::Outcome::kDifferent, "", report(mismatches_)};
}

Counterexample Comparer::report(const std::vector<Mismatch>& mismatches) const {
  Counterexample counterexample{world_.inputs()};
  for (const Mismatch& mismatch : mismatches) {
    std::string note;
    if (mismatch.after_undefined) note = "undefined in AFTER";
    if (!mismatch.before_wrote || !mismatch.after_wrote)
      note = cat("not written by ", mismatch.after_wrote ? "BEFORE" : "AFTER");
    const Scalar after = mismatch.after ? Scalar{mismatch.type, *mismatch.after} : Scalar{};
    counterexample.differences.push_back(
        {interface_.name_of(mismatch.place), mismatch.lane, {mismatch.type, mismatch.before}, after, note});
  }
  const Observation& first = counterexample.differences.front();
  const Mismatch& mismatch = mismatches.front();
  counterexample.summary =
      cat(first.name, " in lane ", first.lane, " is ", to_string(first.before), " before, and ",
          mismatch.after_undefined ? "undefined" : side_text(first.after, mismatch.after.has_value()), " after");
  return counterexample;
}

std::string Comparer::find_new_choice(const Inputs& inputs, const NarrowingMap& after_narrowing) {
  if (compare(inputs).outcome != Comparison::Outcome::kSame) return "";
  const AllowedChoices all = {.algebraic = true, .precision = true};
  if (before_.run({.fuel = options_.fuel, .allowed = all, .narrowing = &options_.narrowing}).control.level !=
      Level::kFirm)
    return "";
  choice_ = 0;
  RunSettings settings = after_settings();
  after_.run(settings);
  settings.allowed = all;
  settings.narrowing = &after_narrowing;
  after_.run(settings);
  before_.collect_seen_writes(writes_);
  for (const Machine::Written& before : writes_) {
    const std::optional<Machine::Written> after = after_.written_at(before.place);
    if (!after || before.value.undefined || before.value.bound.level != Level::kFirm || before.value.bound.any_nan ||
        after->value.bound.level == Level::kFirm) {
      continue;
    }
    return cat(interface_.name_of(before.place), " in lane ", before.lane, " is ",
               to_string(Scalar{before.type, before.value.bits}), " before, and after it rests on ",
               describe(after->value.bound.why));
  }
  return "";
}

void Comparer::observe(Observer& before, Observer& after) {
  before_.run({.fuel = options_.fuel, .observer = &before});
  RunSettings settings = after_settings();
  settings.observer = &after;
  after_.run(settings);
}

}  // namespace interp

std::string_view to_string(Counterexample::Kind kind) {
  constexpr std::array<std::string_view, 4> kNames = {"value", "undefined", "permission", "interface"};
  return kNames[static_cast<size_t>(kind)];
}

Comparison compare(const Shader& before, const Shader& after, const Inputs& inputs, const CompareOptions& options) {
  return interp::Comparer(before, after, options).compare(inputs);
}

}  // namespace lockstep
