// `lockstep fuzz`: runs a campaign, replays a finding, or keeps one as a regression.

#include <unistd.h>

#include <cstdio>
#include <ctime>
#include <filesystem>

#include "fuzz/campaign.h"
#include "ir/support/directories.h"
#include "ir/support/files.h"
#include "ir/support/known_findings.h"
#include "ir/support/process.h"
#include "ir/support/random.h"
#include "ir/support/text.h"
#include "tools/cli/fuzz_flags.h"
#include "tools/cli/report_files.h"
#include "tools/report/table.h"

namespace lockstep::cli {
namespace {

using fuzz::CampaignState;
using fuzz::Engine;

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

// A command that cannot compile the simplest shader would make a finding of every one.
Result<> try_compiler(const fuzz::Settings& settings) {
  const std::optional<fuzz::Failure> failure =
      fuzz::Replayer{settings}("lockstep 1\nshader open_denormals open_reconvergence\nfn main() {}\n");
  if (failure) return fail(cat("the compiler fails on an empty shader: ", trim(failure->details)));
  return {};
}

class FuzzCommand : public Command {
 public:
  void declare(Options& options) override {
    flags_.declare(options);
    options.choice("--engine", engine_, {"libfuzzer", "afl", "both", "random"},
                   "libfuzzer by default, and random for a compiler");
    options.duration("--time", campaign_.seconds, "How long to fuzz");
    options.integer("-j,--jobs", jobs_, 1, 1024, "Worker processes");
    options.text("--out", "DIR", out_, "Keep the corpus and findings here, and resume from them");
    options.texts("--corpus", "PATH", seeds_, "Start also from this shader, or this directory of shaders");
    options.integer("--seed", campaign_.seed, "Seeds the engines; 0 takes the time");
    options.flag("--stop-at-first", campaign_.stop_at_first, "Stop at the first finding");
    options.text("--known", "FILE", known_path_, "Findings that are already known, and do not fail the run");
    options.flag("--minimize", campaign_.minimize, "At the end, drop the corpus files that add no coverage");
    options.texts("--replay", "FILE", replay_, "Do not fuzz: run every oracle on this case or finding");
    options.text("--keep", "FINDING", keep_, "Do not fuzz: copy this finding into the regressions");
    options.text("--into", "DIR", into_, "Where --keep puts it");
    files_.declare(options);
  }

  Result<int> run() override {
    if (!keep_.empty()) return keep();
    if (!replay_.empty()) return replay();
    if (const Result<> ready = prepare(); !ready) return std::unexpected(ready.error());
    Result<TemporaryDirectory> scratch = TemporaryDirectory::create();
    if (!scratch && out_.empty()) return std::unexpected(scratch.error());
    std::error_code ignored;
    campaign_.settings.directory = std::filesystem::absolute(out_.empty() ? scratch->path() : out_, ignored);
    while (campaign_.settings.directory.size() > 1 && campaign_.settings.directory.ends_with('/'))
      campaign_.settings.directory.pop_back();
    catch_interrupts();
    const Result<CampaignState> state =
        fuzz::run_campaign(campaign_, {[&](const CampaignState& now) { show_status(now); },
                                       [&](const CampaignState::Found& found) { announce(found); }, was_interrupted,
                                       [&](const fuzz::Finding& finding) { return is_known(finding); }});
    if (!state) return std::unexpected(state.error());
    if (out_.empty() && state->findings.size() + state->unconfirmed + state->waiting != 0) scratch->keep();
    return conclude(*state);
  }

 private:
  Result<> prepare() {
    const Result<fuzz::Settings> settings = flags_.settings();
    if (!settings) return std::unexpected(settings.error());
    campaign_.settings = *settings;
    campaign_.programs = fuzz::Programs::find(settings->mode);
    const Result<KnownFindings> known = known_path_.empty() ? KnownFindings() : KnownFindings::load(known_path_);
    if (!known) return std::unexpected(known.error());
    known_ = *known;
    const bool external = settings->mode == fuzz::Mode::kCompiler;
    if (engine_.empty()) engine_ = external ? "random" : "libfuzzer";
    for (int job = 0; job < std::max(jobs_, engine_ == "both" ? 2 : 1); ++job) {
      const bool afl = engine_ == "afl" || (engine_ == "both" && job % 2 == 1);
      campaign_.workers.push_back(afl ? Engine::kAfl : engine_ == "random" ? Engine::kRandom : Engine::kLibFuzzer);
      if (!campaign_.programs.has(campaign_.workers.back()) ||
          (campaign_.minimize && campaign_.programs.libfuzzer.empty())) {
        return fail(
            "the instrumented programs are not in $LOCKSTEP_ENGINES, nor in 'engines' beside this program; build "
            "//fuzz:engines and //fuzz:whole, or use --engine random");
      }
    }
    if (campaign_.seed == 0) campaign_.seed = mix(std::time(nullptr), getpid()) % 1'000'000'000;
    for (const std::string& path : seeds_) {
      if (Result<> added = add_seeds(path); !added) return added;
    }
    return external ? try_compiler(*settings) : Result<>();
  }

  Result<> add_seeds(const std::string& path) {
    std::error_code ignored;
    if (!std::filesystem::is_directory(path, ignored)) {
      return flags_.read_input(path).transform(
          [&](std::string input) { campaign_.seed_inputs.push_back(std::move(input)); });
    }
    for (const std::string& name : list_directory(path)) {
      const std::string inner = cat(path, '/', name);
      if (std::filesystem::is_symlink(inner, ignored) && std::filesystem::is_directory(inner, ignored)) continue;
      if (const Result<> added = add_seeds(inner); !added)
        note(cat("skipped ", split(added.error().message, '\n')[0], '\n'));
    }
    return {};
  }

  static std::string_view culprit_of(const fuzz::Finding& finding) {
    return finding.culprit.empty() ? finding.failure.subject : finding.culprit;
  }
  bool is_known(const fuzz::Finding& finding) {
    return known_.match(finding.failure.cause, culprit_of(finding), finding.name);
  }

  void show_status(const CampaignState& state) {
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

  static void announce(const CampaignState::Found& found) {
    note(cat(stderr_is_terminal() ? "\x1b[K" : "", "found ", found.finding.name, ": ", found.directory, '\n'));
  }

  void show_finding(const CampaignState::Found& found, Json& list, report::Report& report) {
    const fuzz::Finding& finding = found.finding;
    const bool known = is_known(finding);
    const std::string command =
        replay_command(campaign_.settings, cat(found.directory, '/', fuzz::reduced_file(campaign_.settings.mode)));
    const std::string_view gist = split(trim(finding.failure.details), '\n').front();
    print(cat('\n', finding.name, ": ",
              found.is_new ? cat("found after ", fixed(found.seconds, 1), " s") : "from an earlier run",
              " by the oracle '", finding.failure.oracle, "', ", found.hits, " hits",
              takes_bytes(campaign_.settings.mode) ? "" : cat(", ", finding.instructions, " instructions"), "\n  ",
              gist, "\n  ", command, "\n  ",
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
                  .set("replay", command));
    report.cases.push_back({.name = finding.name,
                            .verdict = finding.failure.cause,
                            .reason = std::string(gist),
                            .failed = !known,
                            .before = finding.failure.before,
                            .after = finding.failure.after,
                            .details = cat(finding.failure.details, "\n\n", command)});
  }

  Result<int> conclude(const CampaignState& state) {
    if (stderr_is_terminal()) std::fputs("\x1b[K", stderr);
    print(cat(summary_table(state, runs_passes(campaign_.settings.mode)), '\n', status_line(state), " (", engine_,
              ", seed ", campaign_.seed, ")\n"));
    const std::string& directory = campaign_.settings.directory;
    if (state.unconfirmed != 0)
      print(cat(state.unconfirmed, " failures did not happen again: see ", directory, "/unconfirmed\n"));
    if (state.restarts != 0) print(cat("workers were restarted ", state.restarts, " times\n"));
    if (state.waiting != 0)
      print(cat(state.waiting, " failures are not yet looked at: resume with --out ", quote_word(directory), '\n'));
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
    if (const Result<> written = files_.write(report); !written) return std::unexpected(written.error());
    const bool has_found = std::ranges::any_of(report.cases, &report::Case::failed);
    if (!state.stopped.empty() && !has_found) return fail("the campaign stopped: " + state.stopped);
    if (!state.stopped.empty()) note(cat("the campaign stopped: ", state.stopped, '\n'));
    return has_found ? kExitFinding : state.waiting != 0 ? kExitInconclusive : kExitOk;
  }

  Result<int> replay() {
    Json findings = Json::array();
    int code = kExitOk;
    for (const std::string& path : replay_) {
      const Result<std::string> input = flags_.read_input(path);
      const Result<fuzz::Settings> settings =
          input.and_then([&](const std::string& text) { return flags_.settings(text); });
      if (!settings) return std::unexpected(settings.error());
      const std::optional<fuzz::Finding> found =
          fuzz::triage(*input, {*settings, fuzz::Programs::find(settings->mode).libfuzzer}, {.seconds = 0});
      print(cat(path, ": ",
                found ? cat(found->failure.subject, ": ", found->failure.cause, '\n', trim(found->failure.details))
                      : "passes",
                '\n'));
      if (!found) continue;
      findings.push(to_json(found->failure).set("file", path));
      code = kExitFinding;
    }
    json.set("findings", findings);
    return code;
  }

  Result<int> keep() {
    const Result<std::string> input = flags_.read_input(keep_);
    if (!input) return std::unexpected(input.error());
    const Result<fuzz::Case> parsed = fuzz::parse_case(*input);
    const fuzz::Mode mode = fuzz::parse_mode(flags_.mode)
                                .value_or(parsed ? parsed->mode.value_or(fuzz::Mode::kPasses) : fuzz::Mode::kPasses);
    if (mode == fuzz::Mode::kCompiler)
      return fail(keep_ + ": a finding in another compiler is no regression of this one");
    const std::string folder = cat(into_, '/', to_string(runs_passes(mode) ? fuzz::Mode::kPasses : mode));
    const std::string stem =
        parsed && runs_passes(mode) ? parsed->passes.substr(0, parsed->passes.find_first_of("(,")) : "";
    const std::string path =
        cat(folder, '/', stem.empty() ? "case" : stem, '-', hex(hash_text(*input) >> 32, 8).substr(2),
            fuzz::reduced_file(mode).substr(std::string_view("case").size()));
    if (access(into_.c_str(), F_OK) != 0)
      return fail(cat(into_, ": no such directory; run this at the top of the checkout, or give --into"));
    const Result<> done = make_directories(folder).and_then([&] { return write_file_atomically(path, *input); });
    if (!done) return std::unexpected(done.error());
    print(path + '\n');
    json.set("file", path);
    return kExitOk;
  }

  FuzzFlags flags_;
  fuzz::CampaignOptions campaign_;
  ReportFiles files_;
  std::string engine_;
  int jobs_ = 1;
  std::string out_;
  std::vector<std::string> seeds_;
  std::vector<std::string> replay_;
  std::string known_path_;
  KnownFindings known_;
  std::string keep_;
  std::string into_ = "corpus/regressions";
  std::vector<report::Series> series_ = {{"Speed: inputs per second"}, {"Coverage: edges reached"}};
  uint64_t plotted_inputs_ = 0;
  double next_status_ = 10;
};

}  // namespace

std::unique_ptr<Command> make_fuzz_command() { return std::make_unique<FuzzCommand>(); }

}  // namespace lockstep::cli
