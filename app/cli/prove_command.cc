// `lockstep prove`: proves peephole rules, given on the command line or in files.

#include <algorithm>
#include <map>
#include <ranges>

#include "app/audit/pool.h"
#include "app/cli/check_flags.h"
#include "app/cli/command.h"
#include "app/cli/report_files.h"
#include "app/prove/entry.h"
#include "app/prove/mesa/all_rules.h"
#include "app/prove/prove.h"
#include "app/report/verdict.h"
#include "support/files.h"
#include "support/strings.h"

namespace lockstep::cli {
namespace {

// The default limit on one of the thousands of rules in a file of Mesa's.
constexpr double kMesaSeconds = 3;

Result<std::vector<rules::Rule>> load_rules(const std::string& argument) {
  if (!argument.contains("=>")) {
    const Result<std::string> text = read_text_file(argument);
    if (text && argument.ends_with(".py"))
      return fail(cat(argument, ": a rule file of Mesa's needs --nir, which runs it with Python"));
    if (text) return rules::parse_rules(*text, argument);
    if (!argument.contains('(')) return std::unexpected(text.error());
  }
  if (argument.contains(';')) return rules::parse_rules(replace_all(argument, ";", "\n"), "<rule>");
  return rules::parse_rule(argument).transform([](rules::Rule rule) { return std::vector{std::move(rule)}; });
}

class ProveCommand : public Command {
 public:
  void declare(Options& options) override {
    options.positionals("RULES", arguments_, "A rule such as 'ineg(ineg(a)) => a', or a file of rules");
    options.flag("--nir", is_nir_, "RULES are Mesa's, such as nir_opt_algebraic.py. Each file is run with Python");
    options.text("--python", "PROGRAM", python_, "With --nir: the Python that runs them");
    options.texts("--only", "LINE|TEXT", only_,
                  "With --nir: only the rules on that line, or with that text; repeatable");
    options.integer("-j,--jobs", jobs_, 1, 1024, "With --nir: rules to work on at once");
    declare_target(options, options_.target);
    options_.timeout_seconds = 0;
    declare_limits(options, options_);
    reports_.declare(options);
  }

  Result<int> run() override {
    if (!is_nir_ && !only_.empty()) return fail("--only needs --nir");
    if (options_.timeout_seconds == 0)
      options_.timeout_seconds = is_nir_ ? kMesaSeconds : smt::CheckOptions().timeout_seconds;
    if (const Result<> proved = is_nir_ ? prove_mesas() : prove_own(); !proved) return std::unexpected(proved.error());

    std::map<smt::Verdict, int> by_verdict;
    Json rows = Json::array();
    report::Report report = {"lockstep prove"};
    for (const prove::Entry& entry : entries_) {
      ++by_verdict[entry.verdict];
      rows.push(entry.row);
      report.cases.push_back(entry.in_report);
    }
    Json counts = Json::object();
    std::vector<std::string> parts;
    for (const auto& [verdict, count] : by_verdict) {
      counts.set(to_string(verdict), count);
      parts.push_back(cat(count, " ", paint(to_string(verdict))));
      if (is_nir_ && verdict == smt::Verdict::kRefuted)
        append(parts.back(), " (", std::ranges::count(entries_, prove::WrongFor::kOrdinary, &prove::Entry::wrong_for),
               " for ordinary values)");
    }
    if (is_nir_ || entries_.size() > 1) print(join(parts, ", ") + "\n");
    const smt::Verdict worst = std::ranges::max(by_verdict | std::views::keys, {}, report::severity);
    json.set("verdict", to_string(worst)).set("counts", counts).set("rules", rows);
    return reports_.write(report).transform([&] { return smt::exit_code(worst); });
  }

 private:
  Result<> prove_own() {
    std::vector<rules::Rule> all;
    for (const std::string& argument : arguments_) {
      const Result<std::vector<rules::Rule>> loaded = load_rules(argument);
      if (!loaded) return std::unexpected(loaded.error());
      all.append_range(*loaded);
    }
    for (const rules::Rule& rule : all) {
      Result<prove::Outcome> outcome = prove::prove_rule(rule, options_);
      if (!outcome) return std::unexpected(outcome.error());
      const std::string name = cat(rule.place(), ": ", trim(rule.text));
      const Json row = Json::object({{"rule", trim(rule.text)}, {"file", rule.file}, {"line", rule.line}});
      const prove::Entry& entry =
          entries_.emplace_back(prove::make_entry(std::move(*outcome), row, name, !reports_.html.empty()));
      print(all.size() > 1 ? cat(name, "\n  ", entry.text, entry.in_report.counterexample ? "\n" : "") : entry.text);
    }
    return {};
  }

  Result<> prove_mesas() {
    for (const std::string& file : arguments_) {
      note(cat("running ", file, " with ", python_, "\n"));
      Result<std::vector<prove::MesaRule>> all = prove::read_mesa_rules(file, python_);
      if (!all) return std::unexpected(all.error());
      std::erase_if(*all, [&](const prove::MesaRule& rule) { return !is_wanted(rule); });
      const auto progress = [&](size_t done) {
        if (stderr_is_terminal())
          note(done < all->size() ? cat("\r", done, " of ", all->size(), " rules") : "\r\033[K");
      };
      const Result<std::vector<prove::Entry>> entries =
          prove::prove_mesa_rules(*all, {file, options_, jobs_, !reports_.html.empty(), progress});
      if (!entries) return std::unexpected(entries.error());
      entries_.append_range(*entries);
    }
    if (entries_.empty())
      return fail(cat("no rule is on a line, or has a text, that --only names: ", join(only_, ", ")));
    print(prove::list_unproved(entries_));
    return {};
  }

  bool is_wanted(const prove::MesaRule& rule) const {
    return only_.empty() || std::ranges::any_of(only_, [&](const std::string& wanted) {
             const Result<uint64_t> line = parse_unsigned(wanted);
             return line ? *line == rule.line : rule.text.contains(wanted);
           });
  }

  std::vector<std::string> arguments_;
  bool is_nir_ = false;
  std::string python_ = "python3";
  std::vector<std::string> only_;
  int jobs_ = audit::available_cores();
  smt::CheckOptions options_;
  ReportFiles reports_;

  std::vector<prove::Entry> entries_;
};

}  // namespace

std::unique_ptr<Command> make_prove_command() { return std::make_unique<ProveCommand>(); }

}  // namespace lockstep::cli
