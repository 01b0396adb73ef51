// `lockstep check`: one pair of shaders, one verdict.

#include <algorithm>
#include <array>
#include <cstdio>
#include <optional>

#include "app/cli/check_flags.h"
#include "app/cli/command.h"
#include "app/cli/device_report.h"
#include "app/cli/report_files.h"
#include "app/nir/step.h"
#include "app/prove/limits.h"
#include "app/report/verdict.h"
#include "ir/interp/machine/inputs_file.h"
#include "ir/io/forms.h"
#include "ir/io/loose_uniforms.h"
#include "support/files.h"
#include "support/strings.h"
#include "support/unicode.h"

namespace lockstep::cli {
namespace {

class CheckCommand : public Command {
 public:
  void declare(Options& options) override {
    options.positional("BEFORE", before_path_, "The original shader");
    options.positional("AFTER", after_path_, "The rewritten shader");
    declare_check(options, check_);
    declare_require_defined(options, check_);
    declare_loading(options, loading_);
    options.text("--save-inputs", "FILE", inputs_path_, "Save a counterexample's inputs for `lockstep run --inputs`");
    options.flag("--device", on_device_, "Confirm a counterexample to a compute pair on a Vulkan driver");
    reports_.declare(options);
  }

  Result<int> run() override {
    std::optional<prove::HardLimits> limits(std::in_place, check_,
                                            [this](const std::string& why) { return give_up(why); });
    Result<Shader> before = load_specialised(before_path_, after_path_, loading_, check_.assumptions.pins);
    const Result<Shader> after = load_shader(after_path_, loading_);
    if (!before || !after) limits.reset();
    // A file that is wrong matters more than a feature that we lack.
    if (!before && !before.error().unsupported) return std::unexpected(before.error());
    if (!after && !after.error().unsupported) return std::unexpected(after.error());
    if (!before || !after) return report_unsupported(before ? after.error() : before.error());
    match_copies(before_path_, *before, *after, loading_);
    qualify_loose_uniforms(*before, check_.assumptions);

    if (!before_path_.ends_with(".ssa") && !after_path_.ends_with(".ssa"))
      check_.read_again = [this](const Specialisation& values) { return read_again(values); };
    const Result<smt::CheckResult> result = judge(*before, *after, limits->left(check_));
    limits.reset();
    if (!result && result.error().unsupported) return report_unsupported(result.error());
    if (!result) return fail(cat(title(), ": ", result.error().message));
    print(report::describe(*result, {before->source_name, after->source_name}));
    report::add_verdict(json, *result);
    json.set("contract", check_.contract.name());
    if (on_device_ && result->has_run()) {
      const DeviceReport device = report_confirmation(*before, *after, *result->counterexample, check_);
      print(device.text);
      json.set("device", device.json);
    }

    report::Case entry = report::to_case(title(), *result);
    if (!reports_.html.empty()) report::attach_shaders(entry, *before, *after);
    return save_inputs(*result, *before, *after).and_then([&] { return finish(std::move(entry), result->verdict); });
  }

 private:
  std::string title() const { return cat(before_path_, " against ", after_path_); }

  Result<smt::CheckResult> judge(const Shader& before, const Shader& after, const smt::CheckOptions& options) const {
    const std::array forms = {form_of(before_path_), form_of(after_path_)};
    const auto prints = std::ranges::count(forms, Form::kNir);
    if (prints == 2) {
      const auto text = [&](const std::string& path) { return decode_text(loading_.bytes.at(path)); };
      return nir::check_prints(text(before_path_), before_path_, text(after_path_), after_path_, options);
    }
    Result<smt::CheckResult> result = smt::check(before, after, options);
    if (prints == 0 || std::ranges::contains(forms, Form::kText) || !result ||
        result->verdict != smt::Verdict::kRefuted)
      return result;
    return unsupported("a print of NIR against a module: its text has lost the layouts and sets to match them by");
  }

  Result<std::pair<Shader, Shader>> read_again(const Specialisation& values) const {
    LoadOptions loading = loading_;
    for (const auto& [id, value] : values) loading.specialisation[id] = value;
    return load_shader(before_path_, loading).and_then([&](Shader before) {
      return load_shader(after_path_, loading).transform([&](Shader after) {
        return std::pair(std::move(before), std::move(after));
      });
    });
  }

  Result<int> report_unsupported(const Error& error) {
    return report_unchecked({.verdict = smt::Verdict::kUnsupported, .reason = error.message});
  }

  Result<int> report_unchecked(const smt::CheckResult& result) {
    print(report::describe(result));
    report::add_verdict(json, result);
    return finish(report::to_case(title(), result), result.verdict);
  }

  // run() will not return, so this also does what its caller would.
  int give_up(const std::string& reason) {
    json.set("contract", check_.contract.name());
    const Result<int> code = report_unchecked(
        {.reason = reason,
         .where = smt::Where{.subject = "the whole shader", .advice = {"a larger --timeout or --memory"}}});
    if (!code) note(cat("lockstep check: ", code.error().message, '\n'));
    if (wants_json) std::puts(json.dump().c_str());
    return code.value_or(kExitBadInput);
  }

  Result<> save_inputs(const smt::CheckResult& result, const Shader& before, const Shader& after) {
    if (!result.has_run()) return {};
    const std::string text = print_inputs(result.counterexample->inputs, before, &after);
    json.set("inputs_file", text);
    if (inputs_path_.empty()) return {};
    return write_file_atomically(inputs_path_, text).transform([&] {
      print(cat("\nto replay: lockstep run ", after_path_, " --inputs ", inputs_path_, "\n"));
    });
  }

  Result<int> finish(report::Case entry, smt::Verdict verdict) const {
    return reports_.write({"lockstep check", {std::move(entry)}}).transform([&] { return smt::exit_code(verdict); });
  }

  std::string before_path_;
  std::string after_path_;
  std::string inputs_path_;
  bool on_device_ = false;
  smt::CheckOptions check_;
  LoadOptions loading_;
  ReportFiles reports_;
};

}  // namespace

std::unique_ptr<Command> make_check_command() { return std::make_unique<CheckCommand>(); }

}  // namespace lockstep::cli
