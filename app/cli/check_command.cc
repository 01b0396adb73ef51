// `lockstep check`: a verdict on one pair of shaders, or on each pair of two directories.

#include <algorithm>
#include <array>
#include <cstdio>
#include <optional>

#include "app/audit/pair.h"
#include "app/cli/audit_run.h"
#include "app/cli/check_flags.h"
#include "app/cli/command.h"
#include "app/cli/device_report.h"
#include "app/cli/error_flags.h"
#include "app/prove/limits.h"
#include "app/report/verdict.h"
#include "ir/interp/machine/inputs_file.h"
#include "ir/io/loose_uniforms.h"
#include "support/files.h"
#include "support/shell.h"
#include "support/strings.h"

namespace lockstep::cli {
namespace {

constexpr std::string_view kForFiles[] = {"--save-inputs", "--device",  "--error-report",
                                          "--samples",     "--texture", "--srgb-texture"};
constexpr std::string_view kForDirectories[] = {"--match", "--known", "--strict",  "-j,--jobs",
                                                "--shard", "--cache", "--no-cache"};
// What `lockstep run` must be told too.
constexpr std::string_view kForReplay[] = {"--target", "--assume", "--pin", "--robust-buffers", "--entry",
                                           "--stage",  "-D",       "-I",    "--target-env"};

class CheckCommand : public Command {
 public:
  void declare(Options& options) override {
    options.positional("BEFORE", before_path_, "The original shader, or a directory of them");
    options.positional("AFTER", after_path_, "The rewritten shader, or a directory with the same paths");
    declare_check(options, check_);
    declare_require_defined(options, check_);
    declare_loading(options, many_.settings.loading);
    options.text("--save-inputs", "OUT", inputs_path_, "Save a counterexample's inputs for `lockstep run --inputs`");
    options.flag("--device", on_device_, "Confirm a counterexample to a compute pair on a Vulkan driver");
    errors_.declare(options);
    many_.reports.declare(options);
    many_.declare(options);
  }

  Result<int> run() override {
    const bool has_directories = is_directory(before_path_) || is_directory(after_path_);
    for (const Argument& argument : given) {
      if (has_directories ? std::ranges::contains(kForFiles, argument.option)
                          : std::ranges::contains(kForDirectories, argument.option))
        return fail(cat(split(argument.option, ',').back(), " is for two ", has_directories ? "files" : "directories"));
    }
    return has_directories ? check_directories() : errors_.require_consistent().and_then([&] { return check_files(); });
  }

 private:
  std::string title() const { return cat(before_path_, " against ", after_path_); }

  Result<int> check_directories() {
    for (const std::string& path : {before_path_, after_path_}) {
      if (is_regular_file(path))
        return fail(cat(title(), ": one is a file, and the other a directory; give two of a kind"));
    }
    return many_.choose_pairs(before_path_, after_path_).and_then([&] {
      return many_.run(*this, cat("lockstep check ", before_path_, ' ', after_path_), title());
    });
  }

  Result<int> check_files() {
    std::optional<prove::HardLimits> limits;
    const auto start_limits = [&] { limits.emplace(check_, [this](const std::string& why) { return give_up(why); }); };
    start_limits();
    const audit::Pair pair(before_path_, after_path_, many_.settings.loading, check_.assumptions.pins);
    if (const Result<> readable = pair.readable(); !readable) {
      limits.reset();
      return readable.error().unsupported ? report_unsupported(readable.error()) : std::unexpected(readable.error());
    }
    const Shader& before = *pair.before();
    const Shader& after = *pair.after();
    qualify_loose_uniforms(before, check_.assumptions);
    // First, so that it is there however the check ends. Only --samples limits it.
    if (errors_.wanted()) {
      limits.reset();
      if (const Result<> measured = measure(before, after); !measured) return std::unexpected(measured.error());
      start_limits();
    }

    const Result<smt::CheckResult> result = pair.check(limits->left(check_));
    limits.reset();
    if (!result && result.error().unsupported) return report_unsupported(result.error());
    if (!result) return fail(cat(title(), ": ", result.error().message));
    print(report::describe(*result, pair.sources()));
    report::add_verdict(json, *result);
    json.set("contract", check_.contract.name());
    if (on_device_ && result->has_run()) {
      const DeviceReport device = report_confirmation(before, after, *result->counterexample, check_);
      print(device.text);
      json.set("device", device.json);
    }

    report::Case entry = report::to_case(title(), *result);
    if (!many_.reports.html.empty()) report::attach_shaders(entry, before, after);
    return save_inputs(*result, before, after).and_then([&] { return finish(std::move(entry), result->verdict); });
  }

  Result<> measure(const Shader& before, const Shader& after) {
    if (const Result<> alike = smt::require_comparable(before, after, check_.contract); !alike)
      return alike.error().unsupported ? std::unexpected(alike.error())
                                       : fail(cat(title(), ": ", alike.error().message));
    return errors_.measure(before, after, check_, !check_.contract.as_written)
        .transform([&](const ErrorReport& errors) {
          measured_ = to_string(errors);
          json.set("error_report", report::to_json(errors));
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

  std::string replay_command() const {
    const auto as_file = [](const std::string& path) {
      return quote_to_show(path.starts_with('-') ? "./" + path : path);
    };
    std::string line = cat("lockstep run ", as_file(after_path_), " --inputs ", as_file(inputs_path_));
    for (const Argument& argument : given) {
      if (!std::ranges::contains(kForReplay, argument.option)) continue;
      append(line, ' ', argument.option, argument.kind.empty() ? "" : ' ' + quote_to_show(argument.value));
    }
    return line;
  }

  Result<> save_inputs(const smt::CheckResult& result, const Shader& before, const Shader& after) {
    if (!result.has_run()) return {};
    const std::string text = print_inputs(result.counterexample->inputs, before, &after);
    json.set("inputs_file", text);
    if (inputs_path_.empty()) return {};
    return write_file_atomically(inputs_path_, text).transform([&] {
      print(cat("\nto replay: ", replay_command(), '\n'));
    });
  }

  Result<int> finish(report::Case entry, smt::Verdict verdict) const {
    if (!measured_.empty()) print("\n" + measured_);
    entry.details += measured_;
    return many_.reports.write({"lockstep check", {std::move(entry)}}).transform([&] {
      return smt::exit_code(verdict);
    });
  }

  std::string before_path_;
  std::string after_path_;
  std::string inputs_path_;
  bool on_device_ = false;
  ErrorFlags errors_;
  AuditRun many_;
  smt::CheckOptions& check_ = many_.settings.check;
  std::string measured_;
};

}  // namespace

std::unique_ptr<Command> make_check_command() { return std::make_unique<CheckCommand>(); }

}  // namespace lockstep::cli
