#include "app/cli/audit_run.h"

#include <algorithm>

#include "app/audit/log_audit.h"
#include "support/directories.h"
#include "support/interrupts.h"
#include "support/strings.h"

namespace lockstep::cli {

void AuditRun::declare(Options& options) {
  options.texts("--match", "PATTERN", patterns_, "Only shaders whose path fits, as in '*.frag.spv'");
  options.text("--known", "FILE", summary_.known_path, "Findings that do not fail the audit");
  options.flag("--strict", strict_,
               "Also fail, with exit code 3, on an inconclusive shader, a vacuous proof or a stale known finding");
  options.integer("-j,--jobs", jobs_, 1, 1024, "Shaders to work on at once");
  options.custom(
      "--shard", "I/N", [this](const std::string& text) { return parse_shard(text); },
      "Only every Nth shader, starting with number I, from 0");
  options.text("--cache", "DIR", cache_,
               "Where verdicts are kept (default: lockstep/verdicts in your cache directory)");
  options.flag("--no-cache", no_cache_, "Neither read nor keep verdicts");
}

Result<> AuditRun::choose_shaders(const std::vector<std::string>& paths) {
  return audit::find_shaders(paths, patterns_).transform([&](const auto& files) { take_shard(files); });
}

Result<> AuditRun::choose_pairs(const std::string& before, const std::string& after) {
  return audit::find_pairs(before, after, patterns_).transform([&](const auto& files) {
    take_shard(files);
    std::erase_if(waiting_, [&](size_t index) {
      audit::Audited& each = summary_.shaders[index];
      if (!each.file.partner.empty()) return false;
      const bool is_old = each.file.path == cat(before, before.ends_with('/') ? "" : "/", each.file.name);
      each.record = {"unpaired", cat("it has no partner in ", is_old ? after : before)};
      return true;
    });
  });
}

void AuditRun::choose_log(std::string path) {
  log_ = std::move(path);
  summary_.is_of_steps = true;
}

void AuditRun::take_shard(const std::vector<audit::ShaderFile>& files) {
  for (size_t i = 0; i < files.size(); ++i) {
    if (i % shards_ != shard_) continue;
    waiting_.push_back(summary_.shaders.size());
    summary_.shaders.push_back({files[i], {"interrupted", "the run ended before this had a verdict"}});
  }
}

Result<int> AuditRun::run(Command& command, const std::string& title, std::string subject) {
  const double start = monotonic_seconds();
  const Result<KnownFindings> known =
      summary_.known_path.empty() ? KnownFindings() : KnownFindings::load(summary_.known_path);
  if (!known) return std::unexpected(known.error());
  if (Result<> made = settings.keep_directory.empty() ? Result<>() : make_directories(settings.keep_directory); !made)
    return std::unexpected(made.error());
  if (!no_cache_) settings.cache_directory = cache_.empty() ? audit::Cache::default_directory() : cache_;
  for (const audit::Audited& each : summary_.shaders) {
    for (const std::string* path : {&each.file.path, &each.file.partner}) command.guard(*path);
  }
  const audit::Auditor auditor(settings);
  wants_json_ = command.wants_json;
  catch_interrupts();
  const Result<> done = log_.empty() ? audit_all(auditor) : audit_log(auditor);
  const bool is_cut_short = !done && was_interrupted();
  if (!done && !is_cut_short) return std::unexpected(done.error());

  summary_.apply(*known, shards_ == 1 && patterns_.empty());
  if (is_cut_short) {
    summary_.stale.clear();
    warn("the run was interrupted, so this is only a part of it");
  }
  summary_.seconds = monotonic_seconds() - start;
  summary_.subject = std::move(subject);
  command.print(to_text(summary_));
  if (command.wants_json) add_to_json(command.json, summary_);
  const Result<> written = write_reports(auditor, title);
  command.ending_signal = interrupting_signal();
  return written.and_then([&] { return is_cut_short ? Result<>() : require_all_assumed(); }).transform([&] {
    return exit_code();
  });
}

Result<> AuditRun::parse_shard(const std::string& text) {
  const std::vector<std::string_view> parts = split(text, '/');
  shards_ = parts.size() == 2 ? parse_unsigned(parts[1]).value_or(0) : 0;
  shard_ = shards_ != 0 ? parse_unsigned(parts[0]).value_or(shards_) : 0;
  if (shard_ >= shards_) return fail(cat("expected I/N with I from 0 to N - 1, such as 0/4, not '", text, "'"));
  return {};
}

Result<> AuditRun::audit_all(const audit::Auditor& auditor) {
  const auto work = [&](size_t index, const audit::Tasks::Send& send) {
    auditor.audit(summary_.shaders[waiting_[index]].file, [&](const audit::Record& record) { send(encode(record)); });
  };
  const auto finished = [&](size_t index, const std::string& sent, int signal) -> Result<> {
    const audit::Record& record = summary_.shaders[waiting_[index]].record = audit::decode_sent(sent, signal);
    if (record.verdict == audit::kCannotRun) return fail(record.reason);
    show_progress(record);
    return {};
  };
  return audit::run_tasks({[&](size_t index) { return index < waiting_.size(); }, jobs_, work, finished});
}

Result<> AuditRun::audit_log(const audit::Auditor& auditor) {
  audit::LogAudit log{.path = log_,
                      .name = log_name(),
                      .patterns = patterns_,
                      .shard = shard_,
                      .shards = shards_,
                      .jobs = jobs_,
                      .lists_all = wants_json_ || reports.wanted(),
                      .keeps_refuted = !reports.html.empty()};
  log.on_record = [this](const audit::Record& record) { show_progress(record); };
  const Result<> done = log.run(auditor, summary_);
  if (stderr_is_terminal()) note("\n");
  refuted_steps_ = std::move(log.refuted);
  return done;
}

// On a terminal one line redraws itself; a log gets a new one now and then.
void AuditRun::show_progress(const audit::Record& record) {
  findings_ += record.is_finding() ? 1 : 0;
  const size_t total = waiting_.size();
  const bool is_last = ++done_ == total;
  const bool redraws = stderr_is_terminal();
  if (!is_last && monotonic_seconds() - shown_at_ < (redraws ? 0.05 : 10)) return;
  shown_at_ = monotonic_seconds();
  note(cat(redraws ? "\r" : "", audit::progress_line(done_, total, findings_), redraws && !is_last ? "" : "\n"));
}

Result<> AuditRun::write_reports(const audit::Auditor& auditor, const std::string& title) const {
  if (!reports.wanted()) return {};
  report::Report report = {title};
  for (const audit::Audited& each : summary_.shaders) {
    const audit::Record& record = each.record;
    report::Case entry = {.name = each.file.name,
                          .verdict = record.verdict,
                          .reason = cat(each.is_known ? "known: " : "", record.reason),
                          .failed = each.is_new_finding() || record.verdict == "error" ||
                                    record.verdict == "interrupted" || (strict_ && each.fails_strict()),
                          .seconds = record.check_seconds + record.compiler_seconds};
    if (const auto step = refuted_steps_.find(each.file.path); step != refuted_steps_.end())
      auditor.illustrate(step->second, log_name(), entry);
    if (record.verdict == "refuted" && !reports.html.empty() && log_.empty() && !was_interrupted())
      auditor.illustrate(each.file, entry);
    if (!record.culprit.empty())
      entry.details = cat(log_.empty() ? "first guilty: " : "at or before: ", record.culprit, '\n');
    if (!entry.counterexample) entry.details += record.details;
    report.cases.push_back(std::move(entry));
  }
  // A log has no entries for the steps that were never read.
  if (!log_.empty() && was_interrupted())
    report.cases.push_back({log_name(), "interrupted", "the rest was not audited", true});
  return reports.write(report);
}

// A misspelt name would otherwise pass for one that no shader happens to have. Another shard may have it, though.
Result<> AuditRun::require_all_assumed() const {
  std::vector<std::pair<std::string, std::string_view>> names;
  for (const Assumptions::Range& range : settings.check.assumptions.ranges) names.emplace_back("--assume", range.path);
  for (const Assumptions::Pin& pin : settings.check.assumptions.pins) names.emplace_back("--pin", pin.constant);
  for (const auto& [flag, name] : names) {
    const auto has_it = [&](const audit::Audited& each) {
      return std::ranges::contains(split(each.record.assumed, '\n'), name);
    };
    if (shards_ == 1 && std::ranges::none_of(summary_.shaders, has_it))
      return fail(cat(flag, ": '", name, "' names nothing in any shader that was audited"));
  }
  return {};
}

int AuditRun::exit_code() const {
  const std::vector<audit::Audited>& shaders = summary_.shaders;
  if (std::ranges::any_of(shaders, &audit::Audited::is_new_finding)) return kExitFinding;
  // One stray file in a directory is not bad input. One asked for by name is, and so is nothing but such files.
  const auto is_unreadable = [](const audit::Audited& each) { return each.record.verdict == "unreadable"; };
  const auto is_bad_input = [&](const audit::Audited& each) {
    return (each.file.was_named && is_unreadable(each)) || each.record.verdict == "error";
  };
  if (std::ranges::any_of(shaders, is_bad_input)) return kExitBadInput;
  const auto is_unchecked = [&](const audit::Audited& each) {
    return is_unreadable(each) || each.record.verdict == "unpaired";
  };
  if (shards_ == 1 && std::ranges::all_of(shaders, is_unchecked)) return kExitBadInput;
  const auto is_decided = [](const audit::Audited& each) {
    return each.record.is_proved() || each.record.is_finding();
  };
  if (summary_.is_of_steps && shards_ == 1 && std::ranges::none_of(shaders, is_decided)) return kExitInconclusive;
  const bool is_open = !summary_.stale.empty() || std::ranges::any_of(shaders, &audit::Audited::fails_strict);
  return strict_ && is_open ? kExitInconclusive : kExitOk;
}

}  // namespace lockstep::cli
