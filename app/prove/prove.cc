#include "app/prove/prove.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "ir/text/text.h"
#include "ir/validate/validate.h"
#include "passes/rules/emit.h"
#include "support/strings.h"

namespace lockstep::prove {
namespace {

using rules::Rule;
using rules::Typing;
using smt::Verdict;

constexpr uint16_t kStrict = kExact | kPreserve;
constexpr double kHintSeconds = 2;
constexpr int kNoResult = -1;

// How the rule is read.
struct Reading {
  bool algebraic = false;
  bool finite = false;  // Its float variables are assumed finite.
};

// Writes `if (conditions) result = side`.
class ShaderWriter {
 public:
  ShaderWriter(const Rule& rule, const Typing& typing, Reading reading)
      : rule_(rule), typing_(typing), reading_(reading), builder_(shader_.entry().body()) {}

  Shader write(int side) && {
    for (const rules::RuleVariable& variable : rule_.variables) values_.push_back(read(variable));
    const Operand result = term(side == kNoResult ? rule_.left : side, reading_.algebraic ? 0 : kStrict);
    Variable* output = declare("result", Storage::kOutput, result.type());
    Instr* guard = nullptr;
    if (const std::optional<Operand> holds = condition()) {
      guard = builder_.make_if(*holds);
      builder_.emit({.op = Op::kReturn});
      builder_.move_to(*guard->regions()[1]);
      builder_.break_to(guard);
      builder_.move_to(*guard->regions()[0]);
    }
    // Without a result, the two shaders differ exactly where the condition holds.
    if (side != kNoResult) builder_.store(output, {}, result);
    guard != nullptr ? builder_.break_to(guard) : builder_.emit({.op = Op::kReturn});
    return std::move(shader_);
  }

 private:
  Variable* declare(const std::string& name, Storage storage, Type type) {
    const auto place = static_cast<uint32_t>(shader_.variables().size());
    Variable variable = {.name = name, .storage = storage, .type = DataType::of(type)};
    (storage == Storage::kUniform ? variable.binding : variable.location) = 2 * place;
    lay_out(variable.type, storage);
    return shader_.add_variable(std::move(variable));
  }

  Operand read(const rules::RuleVariable& variable) {
    const Storage storage = variable.is_constant || variable.is_uniform ? Storage::kUniform : Storage::kInput;
    Instr* value = builder_.load(declare(variable.name, storage, typing_[variable.node]));
    value->name = variable.name;
    return value;
  }

  Operand term(int node, uint16_t flags) { return rules::emit(builder_, {rule_, typing_, values_}, node, flags); }

  Operand is_finite(const Operand& value) {
    const Operand infinity = builder_.real(value.type(), std::numeric_limits<double>::infinity());
    return builder_.emit({.op = Op::kFlt, .type = kBool, .flags = kStrict},
                         {builder_.op(Op::kFabs, {value}), infinity});
  }

  std::optional<Operand> condition() {
    std::optional<Operand> all;
    const auto require = [&](const Operand& truth) { all = all ? builder_.iand(*all, truth) : truth; };
    for (const int node : rule_.conditions) require(term(node, kStrict));
    for (const int node : rule_.finite) require(is_finite(term(node, kStrict)));
    for (const Operand& value : values_) {
      if (reading_.finite && value.type().is_float()) require(is_finite(value));
    }
    // A rule that reads other lanes may rely on its condition in all of them.
    if (all && !rules::is_alu_only(rule_)) all = builder_.op(Op::kVoteAll, {*all});
    return all;
  }

  const Rule& rule_;
  const Typing& typing_;
  Reading reading_;
  Shader shader_;
  Builder builder_;
  std::vector<Operand> values_;
};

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

// "a = NaN, b = 0", for the first lane that differs.
std::string describe_inputs(const Rule& rule, const Typing& typing, const Counterexample& counterexample) {
  if (counterexample.differences.empty() || rule.variables.empty()) return counterexample.summary;
  const int lane = counterexample.differences.front().lane;
  const auto value_of = [&](const std::string& name) {
    uint64_t bits = 0;
    for (const Observation& input : counterexample.given) {
      if (input.name == name && (input.lane == lane || input.lane == kAllLanes)) bits = input.before.bits;
    }
    return bits;
  };
  std::vector<std::string> parts;
  for (const rules::RuleVariable& variable : rule.variables) {
    const Type type = typing[variable.node];
    const uint64_t bits = value_of(variable.name);
    const bool is_nan = type.is_float() && std::isnan(to_double(bits, type.bits));
    parts.push_back(cat(variable.name, " = ", is_nan ? "NaN" : print_scalar(type, bits)));
  }
  return join(parts, ", ") + (rules::is_alu_only(rule) ? "" : cat(" in lane ", lane));
}

class Prover {
 public:
  Prover(const Rule& rule, const smt::CheckOptions& options) : rule_(rule), options_(options) {}

  Result<Outcome> run() {
    const Reading reading = {.algebraic = rule_.algebraic};
    Result<Outcome> outcome = check_all(reading, options_.timeout_seconds, rule_.right);
    if (!outcome) return outcome;
    if (outcome->result.verdict == Verdict::kRefuted) add_hints(reading, *outcome);
    if (outcome->result.verdict == Verdict::kProved) qualify(reading, outcome->result);
    outcome->result.seconds = seconds_;
    outcome->result.queries = queries_;
    return outcome;
  }

 private:
  // Stops at a refutation, and otherwise reports the first width that it could not decide.
  Result<Outcome> check_all(Reading reading, double seconds, int right_side) {
    const double deadline = seconds_ + seconds;
    std::optional<Outcome> kept;
    for (size_t i = 0; i < rule_.typings.size(); ++i) {
      // A width that hangs must leave some time for one that refutes.
      const double share = (deadline - seconds_) * (i + 1 == rule_.typings.size() ? 1 : 0.5);
      Result<Outcome> outcome = check_one(rule_.typings[i], reading, std::max(share, 0.01), right_side);
      if (!outcome || outcome->result.verdict == Verdict::kRefuted) return outcome;
      if (!kept || kept->result.verdict == Verdict::kProved) kept = std::move(*outcome);
    }
    return std::move(*kept);
  }

  Result<Outcome> check_one(const Typing& typing, Reading reading, double seconds, int right_side) {
    Outcome outcome = {.before = ShaderWriter(rule_, typing, reading).write(rule_.left),
                       .after = ShaderWriter(rule_, typing, reading).write(right_side)};
    smt::CheckOptions options = options_;
    options.contract = reading.algebraic ? Contract{.algebraic = true} : Contract::float_exact();
    options.timeout_seconds = seconds;
    if (!options.dump_directory.empty()) options.dump_directory += cat("/", rule_.line, "_", ++checks_);
    Result<smt::CheckResult> result =
        validate(outcome.before).and_then([&] { return validate(outcome.after); }).and_then([&] {
          return smt::check(outcome.before, outcome.after, options);
        });
    if (!result) return fail(cat(rule_.place(), ": at ", describe(rule_, typing), ": ", result.error().message));
    seconds_ += result->seconds;
    queries_ += result->queries;
    if (result->counterexample) result->reason = describe_inputs(rule_, typing, *result->counterexample);
    if (result->verdict != Verdict::kProved) result->reason += cat(" (at ", describe(rule_, typing), ")");
    outcome.result = std::move(*result);
    return outcome;
  }

  Verdict ask(Reading reading, int right_side) {
    const Result<Outcome> outcome = check_all(reading, std::min(kHintSeconds, options_.timeout_seconds), right_side);
    return outcome ? outcome->result.verdict : Verdict::kUnknown;
  }

  void add_hints(Reading reading, Outcome& outcome) {
    const auto has_floats = [](const Typing& typing) { return std::ranges::any_of(typing, &Type::is_float); };
    if (std::ranges::none_of(rule_.typings, has_floats)) return;
    const auto add = [&](Reading other, std::string_view where) {
      const Verdict verdict = ask(other, rule_.right);
      const bool is_open = verdict != Verdict::kProved && verdict != Verdict::kRefuted;
      const char* answer = is_open                       ? "it was not decided "
                           : verdict == Verdict::kProved ? "it holds "
                                                         : "it also fails ";
      outcome.hints.push_back(cat(answer, where));
    };
    add({reading.algebraic, true}, "for finite values");
    if (!reading.algebraic) add({true, false}, "under ~, the algebraic contract");
  }

  void qualify(Reading reading, smt::CheckResult& result) {
    const int size = options_.subgroup_size;
    const std::string sizes = size != 0 ? cat(size) : cat(kMinLanes, " to ", options_.target.max_subgroup_size);
    result.reason = cat(reading.algebraic ? "algebraic" : "exact", ", at ", describe_all(rule_),
                        rules::is_alu_only(rule_) ? "" : cat(", in subgroups of ", sizes));
    if (!rule_.conditions.empty() && ask({}, kNoResult) == Verdict::kProved) {
      result.vacuous = true;
      result.reason += ", but vacuously: the condition never holds, or the left side is never defined";
    }
  }

  const Rule& rule_;
  const smt::CheckOptions& options_;
  double seconds_ = 0;
  int queries_ = 0;
  int checks_ = 0;
};

}  // namespace

Result<Outcome> prove_rule(const Rule& rule, const smt::CheckOptions& options) { return Prover(rule, options).run(); }

}  // namespace lockstep::prove
