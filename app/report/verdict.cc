#include "app/report/verdict.h"

#include <algorithm>
#include <array>

#include "app/report/terminal.h"
#include "app/report/where.h"
#include "support/strings.h"
#include "support/unicode.h"

namespace lockstep::report {

std::string describe(const smt::CheckResult& result, const Sources& sources, bool for_stderr) {
  const std::string kind = result.counterexample ? cat(" [kind: ", to_string(result.counterexample->kind), "]") : "";
  std::string text = cat(paint(to_string(result.verdict), for_stderr), ": ", printable(result.reason), kind, "\n");
  for (const std::string& assumption : result.assumptions) text += cat("  assuming ", printable(assumption), "\n");
  if (result.where) text += to_text(*result.where, sources);
  for (const std::string& warning : result.warnings) text += cat("  warning: ", warning, "\n");
  if (const std::string run = result.counterexample ? to_text(*result.counterexample, sources) : ""; !run.empty())
    text += "\n" + run;
  return text;
}

void add_verdict(Json& json, const smt::CheckResult& result) {
  json.set("verdict", to_string(result.verdict)).set("reason", result.reason);
  json.set("assumptions", Json::array(result.assumptions)).set("vacuous", result.vacuous);
  json.set("stage", result.stage).set("queries", result.queries).set("seconds", result.seconds);
  if (result.where) json.set("where", to_json(*result.where));
  json.set("warnings", Json::array(result.warnings));
  if (result.counterexample)
    json.set("kind", to_string(result.counterexample->kind)).set("counterexample", to_json(*result.counterexample));
}

int severity(smt::Verdict verdict) {
  using enum smt::Verdict;
  constexpr std::array kOrder = {kProved, kBounded, kUnknown, kUnsupported, kRefuted};
  return static_cast<int>(std::ranges::find(kOrder, verdict) - kOrder.begin());
}

Case to_case(std::string name, const smt::CheckResult& result) {
  Case entry = {.name = std::move(name),
                .verdict = std::string(to_string(result.verdict)),
                .reason = result.reason,
                .failed = result.verdict == smt::Verdict::kRefuted,
                .seconds = result.seconds,
                .counterexample = result.counterexample};
  entry.where = result.where;
  if (result.where) entry.details = to_text(*result.where, {});
  for (const std::string& assumption : result.assumptions) entry.details += cat("assuming ", assumption, "\n");
  for (const std::string& warning : result.warnings) entry.details += cat("warning: ", warning, "\n");
  return entry;
}

}  // namespace lockstep::report
