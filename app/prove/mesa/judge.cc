#include "app/prove/mesa/judge.h"

#include <algorithm>

#include "support/strings.h"

namespace lockstep::prove {
namespace {

using smt::Verdict;

Outcome unreadable(std::string reason) {
  return {.result = {.verdict = Verdict::kUnsupported, .reason = std::move(reason)}};
}

// Without the place, which is one in the translation.
std::string cause_of(const Error& error, const std::string& place) {
  const std::string_view line = split(error.message, '\n')[0];
  const size_t start = line.starts_with(place) ? line.find(": ", place.size()) : std::string_view::npos;
  return std::string(start == std::string_view::npos ? line : line.substr(start + 2));
}

// Today's matcher minds its sign. That of 24.3 takes either zero.
bool searches_for_zero(const rules::Rule& rule) {
  return std::ranges::any_of(std::span(rule.nodes).first(rule.left), [](const rules::Node& node) {
    return node.literal.real == 0.0 && !node.literal.magnitude;
  });
}

// Mesa does not mark a lowering as inexact, since the driver needs it however precise the shader is. So one that
// rounds otherwise is held to the algebraic contract.
Result<Outcome> prove_lowering(rules::Rule rule, const smt::CheckOptions& options) {
  Result<Outcome> exact = prove_rule(rule, options);
  const bool may_round =
      exact && (exact->result.verdict == Verdict::kUnknown || exact->wrong_for == WrongFor::kOrdinary);
  if (!may_round || rule.algebraic || !computes_with_floats(rule)) return exact;
  rule.algebraic = true;
  return prove_rule(rule, options).transform([&](Outcome inexact) {
    const bool is_settled = exact->result.verdict == Verdict::kRefuted;
    const double seconds = exact->result.seconds + inexact.result.seconds;
    if (!is_settled && inexact.result.verdict != Verdict::kRefuted) inexact = std::move(*exact);
    if (is_settled) inexact.result.assumptions.emplace_back("a lowering may round otherwise, as a rule with ~ may");
    inexact.result.seconds = seconds;
    return inexact;
  });
}

}  // namespace

Outcome prove_mesa_rule(const MesaRule& rule, const std::string& file, const smt::CheckOptions& options) {
  if (!rule.obstacle.empty()) return unreadable(rule.obstacle);
  const Result<rules::Rule> read = rules::parse_rule(rule.translation, file, rule.line, rules::Scope::nir());
  if (!read) return unreadable(cause_of(read.error(), file));
  Result<Outcome> outcome = rule.is_lowering ? prove_lowering(*read, options) : prove_rule(*read, options);
  if (!outcome) return unreadable(cause_of(outcome.error(), file));
  if (outcome->result.verdict == Verdict::kProved && searches_for_zero(*read))
    outcome->result.assumptions.emplace_back("a float zero in the search has the sign that is written");
  // A proof without a condition is one with it too. A counterexample without it may be one that it rules out.
  if (rule.unmodelled.empty() || outcome->result.verdict != Verdict::kRefuted) return std::move(*outcome);
  return {.result = {.reason = cat("Lockstep does not model ", rule.unmodelled, "; without that it fails for ",
                                   outcome->result.reason),
                     .seconds = outcome->result.seconds}};
}

}  // namespace lockstep::prove
