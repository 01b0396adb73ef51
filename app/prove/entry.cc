#include "app/prove/entry.h"

#include "app/report/counterexample.h"
#include "app/report/terminal.h"
#include "app/report/verdict.h"
#include "support/strings.h"

namespace lockstep::prove {
namespace {

using report::Json;

// ": the left side is 1 and the right side 2"
std::string two_results(const Counterexample& counterexample) {
  if (counterexample.differences.empty()) return "";
  const Observation& first = counterexample.differences.front();
  return cat(": the left side is ", report::describe_side(first, first.before), " and the right side ",
             report::describe_side(first, first.after));
}

}  // namespace

Entry make_entry(Outcome outcome, Json row, std::string name, bool has_shaders) {
  smt::CheckResult& result = outcome.result;
  // The two sides are the only values, and a rule has no source lines to point to.
  if (result.counterexample) result.counterexample->parting.reset();
  std::string hints;
  if (outcome.wrong_for == WrongFor::kOrdinary) hints = "it is wrong for ordinary values\n";
  if (outcome.wrong_for == WrongFor::kSpecial) hints = "it is wrong only for NaN, Inf or a zero's sign\n";
  for (const std::string& hint : outcome.hints) hints += hint + "\n";

  Entry entry = {.verdict = result.verdict, .wrong_for = outcome.wrong_for};
  entry.text = report::describe(result) + (hints.empty() ? "" : "\n" + hints);
  entry.brief = cat(report::paint(to_string(result.verdict)), ": ", result.reason,
                    result.counterexample ? two_results(*result.counterexample) : "");
  report::add_verdict(row, result);
  row.set("hints", Json::array(outcome.hints));
  if (result.verdict == smt::Verdict::kRefuted) {
    constexpr std::array kWords = {"unsorted", "ordinary", "special"};
    row.set("wrong_for", kWords[static_cast<size_t>(outcome.wrong_for)]);
  }
  entry.row = std::move(row);
  entry.in_report = report::to_case(std::move(name), result);
  entry.in_report.details += hints;
  if (has_shaders && outcome.before.entry().has_body())
    report::attach_shaders(entry.in_report, outcome.before, outcome.after);
  return entry;
}

std::string encode(const Entry& entry) {
  const report::Case& shown = entry.in_report;
  return Json::object(
             {{"verdict", static_cast<unsigned>(entry.verdict)},
              {"wrong_for", static_cast<unsigned>(entry.wrong_for)},
              {"brief", entry.brief},
              {"row", entry.row},
              {"name", shown.name},
              {"before", shown.before},
              {"after", shown.after},
              {"details", shown.details + (shown.counterexample ? report::to_text(*shown.counterexample) : "")}})
      .dump(false);
}

std::optional<Entry> decode(std::string_view bytes) {
  const Json sent = Json::parse(bytes);
  if (sent["brief"].as<std::string>().empty()) return std::nullopt;
  Entry entry = {.verdict = static_cast<smt::Verdict>(sent["verdict"].as<uint64_t>()),
                 .wrong_for = static_cast<WrongFor>(sent["wrong_for"].as<uint64_t>()),
                 .brief = sent["brief"].as<std::string>(),
                 .row = sent["row"]};
  entry.in_report = report::to_case(sent["name"].as<std::string>(), {.verdict = entry.verdict,
                                                                     .reason = entry.row["reason"].as<std::string>(),
                                                                     .seconds = entry.row["seconds"].as<double>()});
  entry.in_report.before = sent["before"].as<std::string>();
  entry.in_report.after = sent["after"].as<std::string>();
  entry.in_report.details = sent["details"].as<std::string>();
  return entry;
}

}  // namespace lockstep::prove
