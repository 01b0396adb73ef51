// `lockstep prove`: proves peephole rules, given on the command line or in files.

#include <map>

#include "app/cli/check_flags.h"
#include "app/cli/command.h"
#include "app/cli/report_files.h"
#include "app/prove/prove.h"
#include "app/report/verdict.h"
#include "support/files.h"
#include "support/strings.h"

namespace lockstep::cli {
namespace {

Result<std::vector<rules::Rule>> load_rules(const std::string& argument) {
  if (!argument.contains("=>")) {
    const Result<std::string> text = read_text_file(argument);
    if (text) return rules::parse_rules(*text, argument);
    if (!argument.contains('(')) return std::unexpected(text.error());
  }
  return rules::parse_rule(argument).transform([](rules::Rule rule) { return std::vector{std::move(rule)}; });
}

class ProveCommand : public Command {
 public:
  void declare(Options& options) override {
    options.positionals("RULES", arguments_, "A rule such as 'ineg(ineg(a)) => a', or a file of rules");
    declare_target(options, options_.target);
    declare_limits(options, options_);
    reports_.declare(options);
  }

  Result<int> run() override {
    std::vector<rules::Rule> all;
    for (const std::string& argument : arguments_) {
      const Result<std::vector<rules::Rule>> loaded = load_rules(argument);
      if (!loaded) return std::unexpected(loaded.error());
      all.insert(all.end(), loaded->begin(), loaded->end());
    }
    for (const rules::Rule& rule : all) {
      Result<prove::Outcome> outcome = prove::prove_rule(rule, options_);
      if (!outcome) return std::unexpected(outcome.error());
      record(rule, *outcome, all.size() > 1);
    }

    Json counts = Json::object();
    std::vector<std::string> parts;
    for (const auto& [verdict, count] : counts_) {
      counts.set(to_string(verdict), count);
      parts.push_back(cat(count, " ", paint(to_string(verdict))));
    }
    if (all.size() > 1) print(join(parts, ", ") + "\n");
    json.set("verdict", to_string(worst_)).set("counts", counts).set("rules", rows_);
    return reports_.write(report_).transform([&] { return smt::exit_code(worst_); });
  }

 private:
  void record(const rules::Rule& rule, prove::Outcome& outcome, bool is_one_of_many) {
    smt::CheckResult& result = outcome.result;
    ++counts_[result.verdict];
    if (report::severity(result.verdict) > report::severity(worst_)) worst_ = result.verdict;
    // The two sides are the only values, and a rule has no source lines to point to.
    if (result.counterexample) result.counterexample->parting.reset();

    const std::string name = cat(rule.place(), ": ", trim(rule.text));
    std::string hints;
    for (const std::string& hint : outcome.hints) hints += hint + "\n";
    const std::string text = report::describe(result) + (hints.empty() ? "" : "\n" + hints);
    print(is_one_of_many ? cat(name, "\n  ", text, result.counterexample ? "\n" : "") : text);

    Json row = Json::object({{"rule", trim(rule.text)}, {"file", rule.file}, {"line", rule.line}});
    report::add_verdict(row, result);
    rows_.push(row.set("hints", Json::array(outcome.hints)));
    report::Case& entry = report_.cases.emplace_back(report::to_case(name, result));
    entry.details += hints;
    if (!reports_.html.empty()) report::attach_shaders(entry, outcome.before, outcome.after);
  }

  std::vector<std::string> arguments_;
  smt::CheckOptions options_;
  ReportFiles reports_;

  std::map<smt::Verdict, int> counts_;
  smt::Verdict worst_ = smt::Verdict::kProved;
  Json rows_ = Json::array();
  report::Report report_ = {"lockstep prove"};
};

}  // namespace

std::unique_ptr<Command> make_prove_command() { return std::make_unique<ProveCommand>(); }

}  // namespace lockstep::cli
