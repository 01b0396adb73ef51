// `lockstep audit`: runs a compiler on every shader of a directory, and checks each result.

#include <algorithm>
#include <map>

#include "app/audit/auditor.h"
#include "app/audit/log_audit.h"
#include "app/audit/pool.h"
#include "app/audit/summary.h"
#include "app/cli/check_flags.h"
#include "app/cli/command.h"
#include "app/cli/report_files.h"
#include "support/clock.h"
#include "support/directories.h"
#include "support/strings.h"

namespace lockstep::cli {
namespace {

class AuditCommand : public Command {
 public:
  void declare(Options& options) override {
    options.positionals("DIR", paths_, "Directories to search for shaders, or shaders").required = false;
    options.text("--nir-log", "FILE", log_,
                 "Audit each step in what Mesa prints under NIR_DEBUG=print; - is the standard input");
    options.custom(
        "--compiler", "CMD",
        [this](const std::string& text) -> Result<> {
          command_ = text;
          return {};
        },
        "Its command, with {in}, {out} and perhaps {name}; no shell runs it (default: Lockstep's own passes)");
    declare_compiler_timeout(options, compiler_timeout_);
    options.flag("--round-trip", settings_.round_trip, "Audit Lockstep's own SPIR-V export instead");
    options.texts("--match", "PATTERN", patterns_, "Only shaders whose path fits, as in '*.frag.spv'");
    options.text("--known", "FILE", summary_.known_path, "Findings that do not fail the audit");
    options.text("--keep", "DIR", settings_.keep_directory,
                 "Leave here, for each finding, the module before and after the guilty step");
    options.flag("--strict", strict_,
                 "Also fail, with exit code 3, on an inconclusive shader, a vacuous proof or a stale known finding");
    options.integer("-j,--jobs", jobs_, 1, 1024, "Shaders to work on at once");
    options.custom(
        "--shard", "I/N", [this](const std::string& text) { return parse_shard(text); },
        "Only every Nth shader, starting with number I, from 0");
    options.text("--cache", "DIR", cache_,
                 "Where verdicts are kept (default: lockstep/verdicts in your cache directory)");
    options.flag("--no-cache", no_cache_, "Neither read nor keep verdicts");
    declare_check(options, settings_.check);
    declare_require_defined(options, settings_.check);
    declare_loading(options, settings_.loading);
    reports_.declare(options);
  }

  Result<int> run() override {
    const double start = monotonic_seconds();
    const Result<KnownFindings> known =
        summary_.known_path.empty() ? KnownFindings() : KnownFindings::load(summary_.known_path);
    if (!known) return std::unexpected(known.error());
    if (Result<> ready = choose_compiler().and_then([&] { return choose_shaders(); }); !ready)
      return std::unexpected(ready.error());
    if (Result<> made = settings_.keep_directory.empty() ? Result<>() : make_directories(settings_.keep_directory);
        !made)
      return std::unexpected(made.error());
    if (!no_cache_) settings_.cache_directory = cache_.empty() ? audit::Cache::default_directory() : cache_;
    const audit::Auditor auditor(settings_);
    if (Result<> done = log_.empty() ? audit_all(auditor) : audit_log(auditor); !done)
      return std::unexpected(done.error());

    summary_.apply(*known, shards_ == 1 && patterns_.empty());
    summary_.seconds = monotonic_seconds() - start;
    summary_.subject = command_.value_or(settings_.round_trip ? "Lockstep's own SPIR-V export"
                                                              : "Lockstep's own passes, since no --compiler was given");
    if (!log_.empty()) summary_.subject = cat("each step in ", log_name());
    print(to_text(summary_));
    if (wants_json) add_to_json(json, summary_);
    return write_reports(auditor).and_then([&] { return require_all_assumed(); }).transform([&] {
      return exit_code();
    });
  }

 private:
  Result<> parse_shard(const std::string& text) {
    const std::vector<std::string_view> parts = split(text, '/');
    shards_ = parts.size() == 2 ? parse_unsigned(parts[1]).value_or(0) : 0;
    shard_ = shards_ != 0 ? parse_unsigned(parts[0]).value_or(shards_) : 0;
    if (shard_ >= shards_) return fail(cat("expected I/N with I from 0 to N - 1, such as 0/4, not '", text, "'"));
    return {};
  }

  Result<> choose_compiler() {
    if (!command_) return {};
    if (settings_.round_trip) return fail("--round-trip and --compiler exclude each other");
    Result<Compiler> compiler = Compiler::parse(*command_, Compiler::Syntax::kWords, compiler_timeout_);
    if (!compiler) return fail(cat("--compiler: ", compiler.error().message));
    settings_.compiler = std::move(*compiler);
    return {};
  }

  Result<> choose_shaders() {
    if (paths_.empty() == log_.empty()) return fail("give either DIR or --nir-log FILE");
    summary_.is_of_steps = !log_.empty();
    if (summary_.is_of_steps)
      return command_ || settings_.round_trip ? fail("--nir-log excludes --compiler and --round-trip") : Result<>();
    return audit::find_shaders(paths_, patterns_).transform([&](const std::vector<audit::ShaderFile>& files) {
      for (size_t i = 0; i < files.size(); ++i) {
        if (i % shards_ == shard_) summary_.shaders.push_back({files[i]});
      }
    });
  }

  Result<> audit_all(const audit::Auditor& auditor) {
    const auto work = [&](size_t index, const audit::Tasks::Send& send) {
      auditor.audit(summary_.shaders[index].file, [&](const audit::Record& record) { send(encode(record)); });
    };
    const auto finished = [&](size_t index, const std::string& sent, int signal) -> Result<> {
      const audit::Record& record = summary_.shaders[index].record = audit::decode_sent(sent, signal);
      if (record.verdict == audit::kCannotRun) return fail(record.reason);
      show_progress(record);
      return {};
    };
    return audit::run_tasks({[&](size_t index) { return index < summary_.shaders.size(); }, jobs_, work, finished});
  }

  std::string log_name() const { return log_ == "-" ? "<stdin>" : log_; }

  Result<> audit_log(const audit::Auditor& auditor) {
    audit::LogAudit log{.path = log_,
                        .name = log_name(),
                        .patterns = patterns_,
                        .shard = shard_,
                        .shards = shards_,
                        .jobs = jobs_,
                        .lists_all = wants_json || reports_.wanted(),
                        .keeps_refuted = !reports_.html.empty()};
    log.on_record = [this](const audit::Record& record) { show_progress(record); };
    return log.run(auditor, summary_).transform([&] {
      if (stderr_is_terminal()) note("\n");
      refuted_steps_ = std::move(log.refuted);
    });
  }

  // On a terminal one line redraws itself; a log gets a new one now and then.
  void show_progress(const audit::Record& record) {
    findings_ += record.is_finding() ? 1 : 0;
    const size_t total = log_.empty() ? summary_.shaders.size() : 0;
    const bool is_last = ++done_ == total;
    const bool redraws = stderr_is_terminal();
    if (!is_last && monotonic_seconds() - shown_at_ < (redraws ? 0.05 : 10)) return;
    shown_at_ = monotonic_seconds();
    note(cat(redraws ? "\r" : "", audit::progress_line(done_, total, findings_), redraws && !is_last ? "" : "\n"));
  }

  Result<> write_reports(const audit::Auditor& auditor) const {
    if (!reports_.wanted()) return {};
    report::Report report = {cat("lockstep audit ", log_.empty() ? join(paths_, " ") : "--nir-log " + log_,
                                 command_ ? cat(": ", *command_) : "")};
    for (const audit::Audited& each : summary_.shaders) {
      const audit::Record& record = each.record;
      report::Case entry = {
          .name = each.file.name,
          .verdict = record.verdict,
          .reason = cat(each.is_known ? "known: " : "", record.reason),
          .failed = each.is_new_finding() || record.verdict == "error" || (strict_ && each.fails_strict()),
          .seconds = record.check_seconds + record.compiler_seconds};
      if (const auto step = refuted_steps_.find(each.file.path); step != refuted_steps_.end())
        auditor.illustrate(step->second, log_name(), entry);
      if (record.verdict == "refuted" && !reports_.html.empty() && log_.empty()) auditor.illustrate(each.file, entry);
      if (!record.culprit.empty())
        entry.details = cat(log_.empty() ? "first guilty: " : "at or before: ", record.culprit, '\n');
      if (!entry.counterexample) entry.details += record.details;
      report.cases.push_back(std::move(entry));
    }
    return reports_.write(report);
  }

  // A misspelt name would otherwise pass for one that no shader happens to have. Another shard may have it, though.
  Result<> require_all_assumed() const {
    std::vector<std::pair<std::string, std::string_view>> names;
    for (const Assumptions::Range& range : settings_.check.assumptions.ranges)
      names.emplace_back("--assume", range.path);
    for (const Assumptions::Pin& pin : settings_.check.assumptions.pins) names.emplace_back("--pin", pin.constant);
    for (const auto& [flag, name] : names) {
      const auto has_it = [&](const audit::Audited& each) {
        return std::ranges::contains(split(each.record.assumed, '\n'), name);
      };
      if (shards_ == 1 && std::ranges::none_of(summary_.shaders, has_it))
        return fail(cat(flag, ": '", name, "' names nothing in any shader that was audited"));
    }
    return {};
  }

  int exit_code() const {
    const std::vector<audit::Audited>& shaders = summary_.shaders;
    if (std::ranges::any_of(shaders, &audit::Audited::is_new_finding)) return kExitFinding;
    // One stray file in a directory is not bad input. One asked for by name is, and so is nothing but such files.
    const auto is_unreadable = [](const audit::Audited& each) { return each.record.verdict == "unreadable"; };
    const auto is_bad_input = [&](const audit::Audited& each) {
      return (each.file.was_named && is_unreadable(each)) || each.record.verdict == "error";
    };
    if (std::ranges::any_of(shaders, is_bad_input)) return kExitBadInput;
    if (shards_ == 1 && std::ranges::all_of(shaders, is_unreadable)) return kExitBadInput;
    const auto is_decided = [](const audit::Audited& each) {
      return each.record.is_proved() || each.record.is_finding();
    };
    if (summary_.is_of_steps && shards_ == 1 && std::ranges::none_of(shaders, is_decided)) return kExitInconclusive;
    const bool is_open = !summary_.stale.empty() || std::ranges::any_of(shaders, &audit::Audited::fails_strict);
    return strict_ && is_open ? kExitInconclusive : kExitOk;
  }

  std::vector<std::string> paths_;
  std::string log_;
  std::vector<std::string> patterns_;
  std::optional<std::string> command_;
  double compiler_timeout_ = Compiler::kDefaultSeconds;
  int jobs_ = audit::available_cores();
  uint64_t shard_ = 0;
  uint64_t shards_ = 1;
  std::string cache_;
  bool no_cache_ = false;
  bool strict_ = false;
  audit::Settings settings_;
  ReportFiles reports_;

  audit::Summary summary_;
  std::map<std::string, nir::Step> refuted_steps_;
  size_t done_ = 0;
  size_t findings_ = 0;
  double shown_at_ = monotonic_seconds();
};

}  // namespace

std::unique_ptr<Command> make_audit_command() { return std::make_unique<AuditCommand>(); }

}  // namespace lockstep::cli
