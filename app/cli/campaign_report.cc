#include "app/cli/campaign_report.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "app/cli/fuzz_flags.h"
#include "app/report/table.h"
#include "support/interrupts.h"
#include "support/shell.h"
#include "support/strings.h"

namespace lockstep::cli {
namespace {

using fuzz::CampaignState;

std::string percent(uint64_t part, uint64_t whole) { return cat(whole == 0 ? 0 : part * 100 / whole, '%'); }

std::string status_line(const CampaignState& state) {
  const auto rate = static_cast<uint64_t>(static_cast<double>(state.inputs) / std::max(state.seconds, 0.001));
  return cat(fixed(state.seconds, 0), " s: ", state.inputs, " inputs (", rate, "/s, ",
             percent(state.valid_inputs, state.inputs), " valid), ",
             state.edges == 0 ? "" : cat("edges ", state.edges, ", "), "corpus ", state.corpus, ", findings ",
             state.findings.size());
}

std::string summary_table(const CampaignState& state, bool of_passes) {
  report::Table table = {{of_passes ? "pass" : "mode"}};
  table[0].insert(table[0].end(), fuzz::kCountNames.begin(), fuzz::kCountNames.end());
  for (const auto& [name, counts] : state.subjects) {
    table.push_back({name});
    for (const uint64_t count : counts) table.back().push_back(cat(count));
    table.back()[2] += cat(" (", percent(counts[1], counts[0]), ')');
  }
  return report::to_text(table, "");
}

std::string_view culprit_of(const fuzz::Finding& finding) {
  return finding.culprit.empty() ? finding.failure.subject : finding.culprit;
}

}  // namespace

bool CampaignReport::is_known(const fuzz::Finding& finding) {
  return known_.match(finding.failure.cause, culprit_of(finding), finding.name);
}

void CampaignReport::show_status(const CampaignState& state) {
  if (series_[0].points.empty() || state.seconds >= series_[0].points.back().first + (campaign_.seconds / 200)) {
    const double since = state.seconds - (series_[0].points.empty() ? 0 : series_[0].points.back().first);
    const auto inputs = static_cast<double>(state.inputs - std::exchange(plotted_inputs_, state.inputs));
    series_[0].points.emplace_back(state.seconds, inputs / std::max(since, 0.001));
    series_[1].points.emplace_back(state.seconds, state.edges);
  }
  if (stderr_is_terminal()) {
    std::fputs(cat(status_line(state), "\x1b[K\r").c_str(), stderr);
  } else if (state.seconds >= next_status_) {
    next_status_ = state.seconds + (state.seconds < 60 ? 10 : 60);
    note(status_line(state) + '\n');
  }
}

void CampaignReport::announce(const CampaignState::Found& found) {
  note(cat(stderr_is_terminal() ? "\x1b[K" : "", "found ", found.finding.name, ": ", found.directory, '\n'));
}

void CampaignReport::show_finding(const CampaignState::Found& found, Json& list, report::Report& report) {
  const fuzz::Finding& finding = found.finding;
  const bool known = is_known(finding);
  const std::string command = replay_command(
      campaign_.settings, cat(found.directory, '/', fuzz::reduced_file(campaign_.settings.mode, finding.reduced)));
  const std::string_view gist = split(trim(finding.failure.details), '\n').front();
  const std::string report_file = found.directory + "/report.md";
  const bool has_report = access(report_file.c_str(), F_OK) == 0;
  const std::string report_line = has_report ? cat("for its maintainers: ", report_file, "\n  ") : "";
  print_(cat('\n', finding.name, ": ",
             found.is_new ? cat("found after ", fixed(found.seconds, 1), " s") : "from an earlier run",
             " by the oracle '", finding.failure.oracle, "', ", found.hits, " hits",
             takes_bytes(campaign_.settings.mode) ? "" : cat(", ", finding.instructions, " instructions"), "\n  ", gist,
             "\n  ", command, "\n  ", report_line,
             known
                 ? "known"
                 : "for --known: " + KnownFindings::line_for(finding.failure.cause, culprit_of(finding), finding.name),
             '\n'));
  list.push(to_json(finding.failure)
                .set("name", finding.name)
                .set("directory", found.directory)
                .set("new", found.is_new)
                .set("known", known)
                .set("culprit", culprit_of(finding))
                .set("seconds", found.seconds)
                .set("hits", found.hits)
                .set("instructions", finding.instructions)
                .set("reduce_seconds", finding.reduce_seconds)
                .set("replay", command)
                .set("report", has_report ? Json(report_file) : Json()));
  report.cases.push_back({.name = finding.name,
                          .verdict = finding.failure.cause,
                          .reason = std::string(gist),
                          .failed = !known,
                          .before = finding.failure.before,
                          .after = finding.failure.after,
                          .details = cat(finding.failure.details, "\n\n", command)});
}

void CampaignReport::show_driver(const CampaignState& state, Json& json, report::Report& report) {
  if (!driver_) return;
  json.set("device", *driver_ ? Json(**driver_) : Json());
  if (!*driver_) {
    print_(driver_->error().message + '\n');
    report.cases.push_back({"driver", "unsupported", driver_->error().message});
    return;
  }
  uint64_t ran = 0;
  for (const auto& [name, counts] : state.subjects) ran += counts[static_cast<size_t>(fuzz::Count::kCompared)];
  print_(cat(
      ran, campaign_.settings.mode == fuzz::Mode::kDevice ? " shaders were run on " : " proved pairs were also run on ",
      **driver_, '\n'));
}

Result<int> CampaignReport::conclude(const CampaignState& state, const ReportFiles& files, Json& json) {
  if (stderr_is_terminal()) std::fputs("\x1b[K", stderr);
  print_(cat(summary_table(state, runs_passes(campaign_.settings.mode)), '\n', status_line(state), " (", engine_,
             ", seed ", campaign_.seed, ")\n"));
  const std::string& directory = campaign_.settings.directory;
  if (state.unconfirmed != 0)
    print_(cat(state.unconfirmed, " failures did not happen again: see ", directory, "/unconfirmed\n"));
  if (state.restarts != 0) print_(cat("workers were restarted ", state.restarts, " times\n"));
  if (state.waiting != 0)
    print_(cat(state.waiting, " failures are not yet looked at: resume with --out ", quote_to_show(directory), '\n'));
  Json subjects = Json::object();
  Json findings = Json::array();
  report::Report report{.title = "lockstep fuzz", .series = series_};
  for (const auto& [name, counts] : state.subjects) {
    Json row = Json::object();
    for (size_t i = 0; i < counts.size(); ++i) row.set(fuzz::kCountNames[i], counts[i]);
    subjects.set(name, row);
    if (counts.back() == 0)
      report.cases.push_back({name, "passed", cat(counts[0], " runs, of which ", counts[1], " changed the shader")});
  }
  show_driver(state, json, report);
  for (const CampaignState::Found& found : state.findings) show_finding(found, findings, report);
  json.set("mode", to_string(campaign_.settings.mode))
      .set("engine", engine_)
      .set("seed", campaign_.seed)
      .set("seconds", state.seconds);
  json.set("inputs", state.inputs)
      .set("valid_inputs", state.valid_inputs)
      .set("corpus", state.corpus)
      .set("edges", state.edges)
      .set("restarts", state.restarts);
  json.set("unconfirmed", state.unconfirmed).set("waiting", state.waiting).set("interrupted", was_interrupted());
  json.set("passes", subjects).set("findings", findings);
  if (const Result<> written = files.write(report); !written) return std::unexpected(written.error());
  const bool has_found = std::ranges::any_of(report.cases, &report::Case::failed);
  if (!state.stopped.empty() && !has_found) return fail("the campaign stopped: " + state.stopped);
  if (!state.stopped.empty()) note(cat("the campaign stopped: ", state.stopped, '\n'));
  if (!has_found && state.waiting == 0 && !state.has_compared && !campaign_.minimize && !was_interrupted())
    return fail("the campaign compared nothing, so it has tested nothing; the table says how far its inputs got");
  return has_found ? kExitFinding : state.waiting != 0 ? kExitInconclusive : kExitOk;
}

}  // namespace lockstep::cli
