// `lockstep opt`: runs passes, validates after each, and on request proves, measures or draws the result.

#include <algorithm>
#include <optional>
#include <utility>

#include "app/cli/check_flags.h"
#include "app/cli/command.h"
#include "app/cli/error_flags.h"
#include "app/cli/report_files.h"
#include "app/prove/verifier.h"
#include "app/report/dot.h"
#include "app/report/verdict.h"
#include "ir/interp/compare/error_report.h"
#include "ir/io/loose_uniforms.h"
#include "ir/text/text.h"
#include "ir/validate/validate.h"
#include "passes/opt_algebraic.h"
#include "passes/registry.h"
#include "passes/statistics.h"
#include "support/files.h"
#include "support/strings.h"

namespace lockstep::cli {
namespace {

class OptCommand : public Command {
 public:
  void declare(Options& options) override {
    options.positional("IN", input_, "The shader");
    options.texts("-p,--passes", "PASS,...", passes_, "Run these once, in order; options as in 'name(key=value)'");
    options.text("-o,--output", "OUT", output_, "A .ssa, .spv, .spvasm or .dot file (default: text on stdout)");
    options.text("--rules", "FILE", rules_path_, "The rules that opt_algebraic applies, in place of its own");
    options.flag("--verify", verify_, "Prove each step under its pass's contract; write nothing if one is refuted");
    options.flag("--stats", stats_, "Show the shader's size before and after, and the passes' notes");
    options.flag("--print-after", print_after_, "Show the shader on stderr after each step");
    options.flag("--dot", dot_, "Print the result's control flow for Graphviz, with divergent values shaded");
    errors_.declare(options);
    options.text("--save-inputs", "OUT", inputs_path_, "Save a counterexample's inputs for `lockstep run --inputs`");
    declare_check(options, check_);
    declare_loading(options, loading_);
    reports_.declare(options);
  }

  Result<int> run() override {
    if (!verify_ && (reports_.wanted() || !inputs_path_.empty())) {
      return fail("--junit, --html and --save-inputs need --verify");
    }
    if (const Result<> usable = errors_.require_consistent().and_then([&] { return require_known_output(); }); !usable)
      return std::unexpected(usable.error());
    const Result<passes::Pipeline> pipeline = choose_pipeline();
    if (!pipeline) return std::unexpected(pipeline.error());
    loading_.is_for_export = true;
    const Result<Shader> original = load_shader(input_, loading_);
    if (!original) return std::unexpected(original.error());
    qualify_loose_uniforms(*original, check_.assumptions);

    Shader shader = original->clone();
    if (verify_) verifier_.emplace(check_, !reports_.html.empty());
    const bool changed = run_pipeline(shader, *pipeline, check_.target, [&](auto& step) { return observe(step); });
    json.set("changed", changed).set("changed_by", Json::array(changed_by_));
    if (error_) return std::unexpected(*error_);
    if (!invalid_.empty()) {
      print(cat(paint("invalid"), ": ", invalid_, "\n"));
      json.set("verdict", "invalid").set("reason", invalid_);
      return kExitFinding;
    }
    if (stats_) add_statistics(*original, shader);
    const Result<> measured = errors_.wanted() ? add_error_report(*original, shader) : Result<>();
    const Result<int> code = measured.and_then([&] { return verify_ ? conclude(*original, shader) : kExitOk; });
    if (!code) return code;
    if (*code != kExitFinding) return emit(shader).transform([&] { return *code; });
    print(summary_);
    return code;
  }

 private:
  Result<> require_known_output() const {
    return output_.empty() || output_ == "-" || output_.ends_with(".dot") ? Result<>() : require_savable(output_);
  }

  Result<passes::Pipeline> choose_pipeline() {
    const auto once = [](std::vector<passes::Step> steps) { return passes::Pipeline{std::move(steps)}; };
    Result<passes::Pipeline> pipeline =
        passes_.empty() ? passes::default_pipeline() : passes::parse_steps(join(passes_, ",")).transform(once);
    if (!pipeline || rules_path_.empty()) return pipeline;
    return use_own_rules(pipeline->steps).and_then([&] { return pipeline; });
  }

  Result<> use_own_rules(std::vector<passes::Step>& steps) {
    const auto parse = [&](const std::string& text) { return rules::parse_rules(text, rules_path_); };
    Result<std::vector<rules::Rule>> list = read_text_file(rules_path_).and_then(parse);
    if (!list) return std::unexpected(list.error());
    const auto rule_set = std::make_shared<const rules::RuleSet>(std::move(*list));
    own_rules_ = passes::opt_algebraic_pass(rule_set, [this](const Error& error) { error_ = error; });
    bool is_used = false;
    for (passes::Step& step : steps) {
      if (step.pass->name != own_rules_.name) continue;
      step.pass = &own_rules_;
      is_used = true;
    }
    return is_used ? rule_set->check_usable() : fail("--rules needs opt_algebraic among the passes");
  }

  bool observe(const passes::StepReport& step) {
    if (error_) return false;
    const std::string name = to_string(step.step);
    if (print_after_) {
      note(step.changed ? cat("// after ", name, "\n", print_shader(step.after)) : cat("// ", name, ": no change\n"));
    }
    if (step.changed) {
      changed_by_.push_back(name);
      for (const std::string& line : step.notes) notes_.push_back(cat(name, ": ", line));
      if (const Result<> valid = validate(step.after); !valid) {
        invalid_ = cat(name, " left invalid IR: ", valid.error().message);
        return false;
      }
    }
    if (!verifier_) return true;
    const Result<bool> go_on = verifier_->verify(step);
    if (!go_on) error_ = go_on.error();
    return go_on.value_or(false);
  }

  void add_statistics(const Shader& original, const Shader& result) {
    using passes::Statistics;
    const Statistics before = passes::statistics_of(original);
    const Statistics after = passes::statistics_of(result);
    report::Table table = {{"", "before", "after"}};
    Json stats = Json::object();
    const auto add = [&](std::string_view key, size_t Statistics::* field) {
      stats.set(key, Json::object({{"before", before.*field}, {"after", after.*field}}));
      std::string label(key);
      std::ranges::replace(label, '_', ' ');
      table.push_back({label, cat(before.*field), cat(after.*field)});
    };
    add("instructions", &Statistics::instructions);
    add("conversions", &Statistics::conversions);
    add("subgroup_operations", &Statistics::subgroup_operations);
    add("peak_live_values", &Statistics::peak_live_values);
    json.set("stats", stats).set("notes", Json::array(notes_));
    summary_ += report::to_text(table, "");
    for (const std::string& line : notes_) summary_ += line + "\n";
  }

  Result<> add_error_report(const Shader& original, const Shader& result) {
    return errors_.measure(original, result, check_, false).transform([&](const ErrorReport& errors) {
      summary_ += to_string(errors);
      json.set("error_report", report::to_json(errors));
    });
  }

  Result<int> conclude(const Shader& original, const Shader& result) {
    const Result<smt::CheckResult> whole = verifier_->conclude(original, result);
    if (!whole) return std::unexpected(whole.error());
    report::Table table;
    Json steps = Json::array();
    for (const auto& [pass, step] : verifier_->steps()) {
      table.push_back({pass, std::string(to_string(step.verdict)), step.counterexample ? "" : step.reason});
      Json row = Json::object({{"pass", pass}});
      report::add_verdict(row, step);
      steps.push(std::move(row));
    }
    summary_ += report::to_text(table, "");
    // The assumptions go first here, so that the verdict ends the summary.
    smt::CheckResult shown = *whole;
    for (const std::string& assumption : std::exchange(shown.assumptions, {}))
      summary_ += cat("assuming ", assumption, "\n");
    summary_ +=
        report::describe(shown, {original.source_name, "", {input_, input_}, loading_.source.include_directories});
    report::add_verdict(json, *whole);
    json.set("pass", verifier_->worst() != nullptr ? Json(verifier_->worst()->pass) : Json()).set("steps", steps);

    report::Report report = {cat("lockstep opt ", input_), verifier_->cases()};
    if (report.cases.empty()) report.cases.push_back(report::to_case(input_, *whole));
    Result<> written = reports_.write(report);
    if (written && verifier_->inputs_file() && !inputs_path_.empty()) {
      written = write_file_atomically(inputs_path_, *verifier_->inputs_file());
    }
    return written.transform([&] { return smt::exit_code(whole->verdict); });
  }

  // Where the shader goes to stdout, the summary follows as comments, so that stdout is still a shader.
  Result<> emit(const Shader& shader) {
    const auto summarise = [&] { print(summary_); };
    if (output_.ends_with(".dot")) return write_file_atomically(output_, report::to_dot(shader)).transform(summarise);
    if (!output_.empty() && output_ != "-") {
      const Result<> saved = save_shader(shader, output_);
      if (!saved || !dot_) return saved.transform(summarise);
    }
    const std::string text = dot_ ? report::to_dot(shader) : print_shader(shader);
    json.set(dot_ ? "dot" : "shader", text);
    print(text);
    if (summary_.empty()) return {};
    summary_.pop_back();
    print("\n");
    for (const std::string_view line : split(summary_, '\n')) print(cat(line.empty() ? "//" : "// ", line, "\n"));
    return {};
  }

  std::string input_;
  std::string output_;
  std::string inputs_path_;
  std::vector<std::string> passes_;
  std::string rules_path_;
  bool dot_ = false;
  bool verify_ = false;
  bool stats_ = false;
  bool print_after_ = false;
  ErrorFlags errors_;
  smt::CheckOptions check_;
  LoadOptions loading_;
  ReportFiles reports_;

  passes::Pass own_rules_;
  std::optional<prove::Verifier> verifier_;
  std::vector<std::string> changed_by_;
  std::vector<std::string> notes_;
  std::optional<Error> error_;
  std::string invalid_;
  std::string summary_;
};

}  // namespace

std::unique_ptr<Command> make_opt_command() { return std::make_unique<OptCommand>(); }

}  // namespace lockstep::cli
