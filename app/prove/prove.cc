#include "app/prove/prove.h"

#include <algorithm>
#include <cmath>

#include "app/prove/cases.h"
#include "app/prove/sides.h"
#include "ir/text/text.h"
#include "ir/validate/validate.h"
#include "passes/rules/emit.h"
#include "support/strings.h"

namespace lockstep::prove {
namespace {

using rules::Rule;
using rules::Typing;
using smt::Verdict;

constexpr double kHintSeconds = 2;
constexpr double kLeastSeconds = 0.05;
constexpr uint8_t kSpecials = kAllowNoNan | kAllowNoInf | kAllowNoSignedZero;

// The types that set this typing apart, as in "f32", or "i32/f16".
std::string describe(const Rule& rule, const Typing& typing) {
  std::vector<std::string> names;
  for (size_t node = 0; node < typing.size(); ++node) {
    const auto differs = [&](const Typing& other) { return other[node] != typing[node]; };
    const bool matters = rule.typings.size() == 1 ? node == 0 : std::ranges::any_of(rule.typings, differs);
    const std::string name = to_string(typing[node]);
    if (matters && !std::ranges::contains(names, name)) names.push_back(name);
  }
  return join(names, "/");
}

std::string describe_all(const Rule& rule) {
  constexpr size_t kMostNamed = 8;
  if (rule.typings.size() > kMostNamed) return cat("all ", rule.typings.size(), " combinations of types");
  std::vector<std::string> names;
  for (const Typing& typing : rule.typings) names.push_back(describe(rule, typing));
  return join(names, ", ");
}

// Each component of each variable, in that lane.
std::vector<uint64_t> values_in(const Rule& rule, const Reading& reading, const Counterexample& counterexample,
                                int lane) {
  std::vector<uint64_t> values;
  for (const rules::RuleVariable& variable : rule.variables) {
    for (int c = 0; c < variable.components; ++c) {
      uint64_t& bits = values.emplace_back();
      for (const Observation& input : counterexample.given) {
        if (input.name == input_name(variable, c) && (input.lane == lane || input.lane == kAllLanes))
          bits = input.before.bits;
      }
    }
  }
  if (reading.pinned) values[rule.variables[reading.split].first] = *reading.pinned;
  return values;
}

// "a = NaN, v = (0, 1)"
std::string describe_values(const Rule& rule, const Typing& typing, std::span<const uint64_t> values) {
  std::vector<std::string> parts;
  for (const rules::RuleVariable& variable : rule.variables) {
    const Type type = typing[variable.node];
    std::vector<std::string> components;
    for (const uint64_t bits : values.subspan(variable.first, variable.components))
      components.push_back(type.is_float() && std::isnan(to_double(bits, type.bits)) ? "NaN"
                                                                                     : print_scalar(type, bits));
    parts.push_back(
        cat(variable.name, " = ", variable.components == 1 ? components[0] : cat("(", join(components, ", "), ")")));
  }
  return join(parts, ", ");
}

// The permissions that stand in brackets on the left side, or in a formula that it uses.
uint8_t single_permissions(const Rule& rule) {
  uint8_t permissions = 0;
  for (const rules::Node& node : rule.nodes) permissions |= node.controls.fast_math;
  const Shader left = write_side(rule, rule.typings[0], {.by_contract = true}, Side::kLeft);
  for (const Instr* instr : left.entry().instructions()) permissions |= instr->fast_math;
  return permissions;
}

bool has_narrowing_to_skip(const Rule& rule) {
  return std::ranges::any_of(std::span(rule.nodes).first(rule.left + 1), [&](const rules::Node& node) {
    return (rule.is_nir && node.name() == "i2imp") || (node.sources.size() == 1 && rules::may_skip(rule, node, 0));
  });
}

bool may_be_undefined(const Rule& rule, const Typing& typing) {
  const Shader left = write_side(rule, typing, {}, Side::kLeft);
  return std::ranges::any_of(left.entry().instructions(), [](const Instr* instr) {
    return std::ranges::any_of(instr->srcs(), [](const Operand& source) { return source.def->op == Op::kUndef; });
  });
}

class Prover {
 public:
  Prover(const Rule& rule, const smt::CheckOptions& options)
      : rule_(rule),
        options_(options),
        permissions_(single_permissions(rule)),
        may_skip_(has_narrowing_to_skip(rule)) {}

  Result<Outcome> run() {
    const Reading reading = {.algebraic = rule_.algebraic};
    Outcome outcome = decide_all(reading, options_.timeout_seconds);
    if (outcome.result.verdict == Verdict::kRefuted) sort(reading, outcome);
    if (outcome.result.verdict == Verdict::kProved) qualify(outcome.result);
    if (outcome.result.verdict == Verdict::kUnknown) prove_but_for_nan(reading, outcome);
    if (error_) return std::unexpected(*error_);
    outcome.result.seconds = seconds_;
    outcome.result.queries = queries_;
    return outcome;
  }

 private:
  static bool is(const Outcome& outcome, Verdict verdict) { return outcome.result.verdict == verdict; }

  // Stops at a refutation, and otherwise reports the first width that it could not decide.
  Outcome decide_all(const Reading& reading, double seconds) {
    const double deadline = seconds_ + seconds;
    std::optional<Outcome> kept;
    for (size_t i = 0; i < rule_.typings.size() && !error_; ++i) {
      // A width that hangs must leave some time for one that refutes.
      const double share = (deadline - seconds_) * (i + 1 == rule_.typings.size() ? 1 : 0.5);
      Outcome outcome = decide_by_cases(rule_.typings[i], reading, seconds_ + share);
      if (is(outcome, Verdict::kRefuted)) return outcome;
      if (outcome.result.vacuous || may_be_undefined(rule_, rule_.typings[i]))
        seemed_undefined_.push_back(&rule_.typings[i]);
      if (!kept || is(*kept, Verdict::kProved)) kept = std::move(outcome);
    }
    return kept ? std::move(*kept) : Outcome();
  }

  Outcome decide_by_cases(const Typing& typing, const Reading& reading, double deadline) {
    Outcome outcome;
    for (const Reading& one : split_into_cases(rule_, typing, reading)) {
      outcome = decide(typing, one, deadline);
      if (!is(outcome, Verdict::kProved)) break;
    }
    return outcome;
  }

  // A rule may be read in two ways, and a proof of either is one of the rule. As written, with what it does not care
  // about excused, the solver sees all of it. By the contract, the checker may take the steps that the rule permits.
  // NIR excuses more than the contract does, so there a counterexample must stand under both at once.
  Outcome decide(const Typing& typing, Reading reading, double deadline) {
    const bool has_leeway = reading.algebraic || may_narrow(reading) || may_skip_ ||
                            (permissions_ & ~(rule_.is_nir ? kAllowNoNan | kAllowNoInf : 0)) != 0;
    const auto attempt = [&](bool by_contract, bool excuses, Reading::Narrowing narrowing, double share) {
      reading.by_contract = by_contract;
      reading.excuses = excuses;
      reading.narrowing = narrowing;
      return check(typing, reading, (deadline - seconds_) * share, Side::kRight);
    };
    using enum Reading::Narrowing;
    if (!has_leeway) return attempt(false, true, kKept, 1);

    // The checker's own walk is quick where it works, and is the likelier way for an inexact rule.
    const bool tries_contract_first = reading.algebraic && !may_skip_;
    Outcome outcome = attempt(tries_contract_first, !tries_contract_first, kKept, 0.6);
    if (is(outcome, Verdict::kProved))
      return note_precision(tries_contract_first && may_narrow(reading), std::move(outcome));
    if (may_skip_) {
      Outcome dropped = attempt(false, true, kDropped, 0.5);
      if (is(dropped, Verdict::kProved)) return note_precision(true, std::move(dropped));
    }
    Outcome permitted = tries_contract_first ? std::move(outcome) : attempt(true, false, kKept, 0.5);
    if (is(permitted, Verdict::kProved)) return note_precision(may_narrow(reading), std::move(permitted));
    if (is(permitted, Verdict::kRefuted)) {
      if (!rule_.is_nir) return permitted;
      permitted = attempt(true, true, may_skip_ ? kLossless : kKept, 0.5);
      if (is(permitted, Verdict::kProved) && may_skip_)
        return {.result = {.reason = cat("it was proved only where its narrowing loses nothing (at ",
                                         describe(rule_, typing), ")")}};
      if (is(permitted, Verdict::kRefuted) || is(permitted, Verdict::kProved)) return permitted;
    }
    // The interpreter excuses every special value once one is permitted.
    if (!reading.algebraic && !may_narrow(reading) && (permissions_ & ~kSpecials) == 0 && rules::is_alu_only(rule_)) {
      reading.excuses_more = true;
      if (Outcome narrowly = attempt(false, true, kKept, 1); is(narrowly, Verdict::kRefuted)) return narrowly;
    }
    if (!tries_contract_first) return permitted;
    Outcome as_written = attempt(false, true, kKept, 1);
    return is(as_written, Verdict::kProved) ? std::move(as_written) : std::move(permitted);
  }

  // Arithmetic may give any NaN, and `fabs` of it any positive one. So dropping the `fabs` can show in a NaN's sign,
  // though no run of the interpreter does. The verdict says that it leaves this out.
  void prove_but_for_nan(Reading reading, Outcome& outcome) {
    const rules::Node& root = rule_.nodes[rule_.left];
    if (rule_.is_nir || root.op != Op::kFabs || !info(rule_.nodes[root.sources[0]].op).has(kArithmetic)) return;
    reading.any_nan = true;
    Outcome again = decide_all(reading, options_.timeout_seconds - seconds_);
    if (!is(again, Verdict::kProved)) return;
    outcome = std::move(again);
    qualify(outcome.result);
    outcome.result.reason += ", but for the bits of a NaN that it computes";
  }

  // Whether the precision contract applies.
  bool may_narrow(const Reading& reading) const { return (reading.algebraic || rule_.is_nir) && rule_.narrows(); }

  Outcome note_precision(bool is_used, Outcome outcome) {
    uses_precision_ |= is_used;
    return outcome;
  }

  Outcome check(const Typing& typing, const Reading& reading, double seconds, Side right) {
    Outcome outcome = {.before = write_side(rule_, typing, reading, Side::kLeft),
                       .after = write_side(rule_, typing, reading, right)};
    smt::CheckOptions options = options_;
    options.contract = Contract::float_exact();
    if (reading.by_contract) options.contract = {.algebraic = true, .precision = may_narrow(reading)};
    options.timeout_seconds = std::max(seconds, kLeastSeconds);
    if (!options.dump_directory.empty()) options.dump_directory += cat("/", rule_.line, "_", ++checks_);
    Result<smt::CheckResult> result =
        validate(outcome.before).and_then([&] { return validate(outcome.after); }).and_then([&] {
          return smt::check(outcome.before, outcome.after, options);
        });
    if (!result) {
      if (!error_) error_ = Error{cat(rule_.place(), ": at ", describe(rule_, typing), ": ", result.error().message)};
      return outcome;
    }
    seconds_ += result->seconds;
    queries_ += result->queries;
    if (result->counterexample && !result->counterexample->differences.empty() && !rule_.variables.empty()) {
      const int lane = result->counterexample->differences.front().lane;
      outcome.typing = typing;
      outcome.values = values_in(rule_, reading, *result->counterexample, lane);
      result->reason =
          describe_values(rule_, typing, outcome.values) + (rules::is_alu_only(rule_) ? "" : cat(" in lane ", lane));
    }
    if (result->reason == smt::out_of_time(options)) result->reason = smt::out_of_time(options_);
    if (result->verdict != Verdict::kProved) result->reason += cat(" (at ", describe(rule_, typing), ")");
    outcome.result = std::move(*result);
    return outcome;
  }

  double hint_seconds() const { return std::min(kHintSeconds, options_.timeout_seconds); }

  // A maintainer must see first what is wrong for ordinary values, so such a counterexample replaces any other.
  void sort(Reading reading, Outcome& outcome) {
    if (!computes_with_floats(rule_)) {
      outcome.wrong_for = WrongFor::kOrdinary;
      return;
    }
    reading.values = Reading::Values::kOrdinary;
    Outcome ordinary = decide_all(reading, hint_seconds());
    if (is(ordinary, Verdict::kProved)) outcome.wrong_for = WrongFor::kSpecial;
    if (is(ordinary, Verdict::kRefuted)) {
      outcome = std::move(ordinary);
      outcome.wrong_for = WrongFor::kOrdinary;
    }
    if (rule_.is_nir) return;
    const auto add_hint = [&](const Reading& other, std::string_view where) {
      const Outcome answer = decide_all(other, hint_seconds());
      const char* verb = is(answer, Verdict::kProved) ? "it holds " : "it was not decided ";
      outcome.hints.push_back(cat(is(answer, Verdict::kRefuted) ? "it also fails " : verb, where));
    };
    add_hint({.algebraic = reading.algebraic, .values = Reading::Values::kFiniteVariables}, "for finite values");
    if (!reading.algebraic) add_hint({.algebraic = true}, "under ~, the algebraic contract");
  }

  // Whether the rule never applies at these types, or the left side is undefined wherever it does.
  bool says_nothing(const Typing& typing) {
    return is(check(typing, {}, hint_seconds(), Side::kNeither), Verdict::kProved);
  }

  void qualify(smt::CheckResult& result) {
    const int size = options_.subgroup_size;
    const std::string sizes = size != 0 ? cat(size) : cat(kMinLanes, " to ", options_.target.max_subgroup_size);
    std::string contract = rule_.algebraic ? "algebraic" : "exact";
    for (const std::string_view name : formulas::names_of(rule_.algebraic ? 0 : permissions_))
      contract += cat(", ", name);
    result.reason = cat(contract, uses_precision_ ? ", precision" : "", ", at ", describe_all(rule_),
                        rules::is_alu_only(rule_) ? "" : cat(", in subgroups of ", sizes));
    // The checker's samples only suggest it.
    std::vector<std::string> undefined;
    for (const Typing* typing : seemed_undefined_) {
      if (says_nothing(*typing)) undefined.push_back(describe(rule_, *typing));
    }
    const bool is_never_defined = undefined.size() == rule_.typings.size();
    const auto is_empty = [&](const Typing& typing) { return says_nothing(typing); };
    result.vacuous = is_never_defined || (!rule_.conditions.empty() && std::ranges::all_of(rule_.typings, is_empty));
    const std::string cause =
        cat(rule_.conditions.empty() ? "" : "the condition never holds, or ", "the left side is never defined");
    if (result.vacuous) result.reason += ", but vacuously: " + cause;
    if (result.vacuous || !undefined.empty())
      result.warnings.push_back(cause + (result.vacuous ? "" : " at " + join(undefined, ", ")));
  }

  const Rule& rule_;
  const smt::CheckOptions& options_;
  uint8_t permissions_;
  bool may_skip_;
  bool uses_precision_ = false;
  std::vector<const Typing*> seemed_undefined_;
  std::optional<Error> error_;
  double seconds_ = 0;
  int queries_ = 0;
  int checks_ = 0;
};

}  // namespace

Result<Outcome> prove_rule(const Rule& rule, const smt::CheckOptions& options) { return Prover(rule, options).run(); }

bool computes_with_floats(const Rule& rule) {
  return std::ranges::any_of(rule.typings,
                             [](const Typing& typing) { return std::ranges::any_of(typing, &Type::is_float); });
}

}  // namespace lockstep::prove
