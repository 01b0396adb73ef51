// `lockstep fuzz`: runs a campaign, replays a finding, or keeps one as a regression.

#include <unistd.h>

#include <ctime>
#include <filesystem>

#include "app/cli/campaign_report.h"
#include "app/cli/check_flags.h"
#include "app/cli/fuzz_flags.h"
#include "app/cli/report_files.h"
#include "fuzz/campaign/campaign.h"
#include "fuzz/campaign/triage.h"
#include "fuzz/compiler/sequence.h"
#include "fuzz/driver/device.h"
#include "fuzz/driver/unchanged.h"
#include "support/directories.h"
#include "support/files.h"
#include "support/interrupts.h"
#include "support/random.h"
#include "support/strings.h"

namespace lockstep::cli {
namespace {

using fuzz::CampaignState;
using fuzz::Engine;

// A command or a flag that cannot compile the simplest shader would make a finding of every one.
Result<> try_compiler(const fuzz::Settings& settings, double campaign_seconds) {
  constexpr double kLeastSeconds = 3;
  const Sequence sequence(settings.compiler, settings.compiler_seconds);
  const double seconds = std::min(settings.compiler_seconds, std::max(campaign_seconds, kLeastSeconds));
  const spirv::Words empty = fuzz::empty_module();
  const auto complaint = [&](std::span<const std::string> flags) {
    const Result<Compilation> result = sequence.compiler(flags, seconds).compile(empty);
    return !result ? result.error().message : std::string(trim(cat(result->detail, '\n', result->last_lines)));
  };
  if (const std::string said = complaint(sequence.own_flags()); !said.empty())
    return fail("the compiler fails on an empty shader: " + said);
  if (settings.flags.empty() || complaint(settings.flags).empty()) return {};
  for (const std::string& flag : settings.flags) {
    if (const std::string said = complaint({&flag, 1}); !said.empty())
      return fail(cat("the compiler fails on an empty shader with ", flag, ": ", said));
  }
  return {};
}

// A campaign passes over a program that does not compile. A replay must not say that it passes.
Result<> require_module(std::string_view input) {
  const Result<fuzz::Case> parsed = fuzz::parse_case(input);
  const Result<spirv::Words> module = parsed && parsed->program ? module_of(*parsed) : spirv::Words();
  return module ? Result<>() : fail(module.error().message);
}

// The driver that --device tests.
Result<std::string> require_driver(const fuzz::Settings& settings) {
  const Result<std::unique_ptr<device::Device>> opened = device::Device::open(0, settings.compiler_seconds);
  if (!opened) return fail("--device: " + opened.error().message);
  return cat((*opened)->properties().name, ", ", (*opened)->properties().driver);
}

// The driver on which --mode mutants runs what it has proved. Warns if there is none.
Result<std::string> find_driver() {
  const Result<std::unique_ptr<device::Device>> opened = device::Device::open(device::kUnchangedSubgroupSize);
  if (opened) return (*opened)->properties().name;
  const std::string why = cat("the driver's oracle is skipped, so no proved pair is run: ", opened.error().message);
  note(cat("warning: ", why, '\n'));
  return fail(why);
}

class FuzzCommand : public Command {
 public:
  void declare(Options& options) override {
    flags_.declare(options);
    declare_loading(options, loading_);
    options.choice("--engine", engine_, {"libfuzzer", "afl", "both", "random"},
                   "libfuzzer by default, and random for a compiler or a driver");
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
    const Result<KnownFindings> known = known_path_.empty() ? KnownFindings() : KnownFindings::load(known_path_);
    if (!known) return std::unexpected(known.error());
    CampaignReport report(campaign_, engine_, *known, [&](std::string_view text) { print(text); });
    if (campaign_.settings.mode == fuzz::Mode::kMutants) report.set_driver(find_driver());
    if (campaign_.settings.mode == fuzz::Mode::kDevice) {
      const Result<std::string> driver = require_driver(campaign_.settings);
      if (!driver) return std::unexpected(driver.error());
      report.set_driver(driver);
    }
    catch_interrupts();
    const Result<CampaignState> state = fuzz::run_campaign(
        campaign_, {[&](const CampaignState& now) { report.show_status(now); }, CampaignReport::announce,
                    was_interrupted, [&](const fuzz::Finding& finding) { return report.is_known(finding); }});
    if (!state) return std::unexpected(state.error());
    if (out_.empty() && state->findings.size() + state->unconfirmed + state->waiting != 0) scratch->keep();
    return report.conclude(*state, files_, json);
  }

 private:
  Result<> prepare() {
    const Result<fuzz::Settings> settings =
        (out_.empty() ? Result<>() : flags_.resume(out_)).and_then([&] { return flags_.settings(); });
    if (!settings) return std::unexpected(settings.error());
    campaign_.settings = *settings;
    campaign_.programs = fuzz::Programs::find(settings->mode);
    if (engine_.empty()) engine_ = is_outside(settings->mode) ? "random" : "libfuzzer";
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
    return settings->mode == fuzz::Mode::kCompiler ? try_compiler(*settings, campaign_.seconds) : Result<>();
  }

  Result<> add_seeds(const std::string& path) {
    std::error_code ignored;
    if (!std::filesystem::is_directory(path, ignored)) {
      const Result<std::vector<std::string>> programs = flags_.read_programs(path, loading_);
      if (!programs) return std::unexpected(programs.error());
      campaign_.seed_inputs.append_range(*programs);
      if (!programs->empty()) return {};
      return flags_.read_input(path, loading_).transform([&](std::string input) {
        campaign_.seed_inputs.push_back(std::move(input));
      });
    }
    for (const std::string& name : list_directory(path)) {
      const std::string inner = cat(path, '/', name);
      if (std::filesystem::is_symlink(inner, ignored) && std::filesystem::is_directory(inner, ignored)) continue;
      if (const Result<> added = add_seeds(inner); !added)
        note(cat("skipped ", split(added.error().message, '\n')[0], '\n'));
    }
    return {};
  }

  Result<int> replay() {
    Json findings = Json::array();
    int code = kExitOk;
    for (const std::string& path : replay_) {
      const std::vector<std::string> programs =
          flags_.read_programs(path, loading_).value_or(std::vector<std::string>());
      const Result<std::string> input = programs.empty() ? flags_.read_input(path, loading_) : programs[0];
      const Result<fuzz::Settings> settings =
          input.and_then([&](const std::string& text) { return flags_.settings(text); });
      if (!settings) return std::unexpected(settings.error());
      if (settings->mode == fuzz::Mode::kMutants) std::ignore = find_driver();
      if (const Result<std::string> driver = settings->mode == fuzz::Mode::kDevice ? require_driver(*settings) : "";
          !driver)
        return std::unexpected(driver.error());
      if (const Result<> usable = require_module(*input); !usable) return fail(cat(path, ": ", usable.error().message));
      const std::optional<fuzz::Finding> found =
          fuzz::triage(*input, {*settings, fuzz::Programs::find(settings->mode).libfuzzer}, {.seconds = 0});
      if (const Result<> ran = found ? require_compiler_ran(found->failure) : Result<>(); !ran)
        return std::unexpected(ran.error());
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
    const Result<std::string> input = flags_.read_input(keep_, loading_);
    if (!input) return std::unexpected(input.error());
    const Result<fuzz::Case> parsed = fuzz::parse_case(*input);
    const fuzz::Mode mode = fuzz::parse_mode(flags_.mode)
                                .value_or(parsed ? parsed->mode.value_or(fuzz::Mode::kPasses) : fuzz::Mode::kPasses);
    if (is_outside(mode)) return fail(keep_ + ": a finding in another compiler is no regression of this one");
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
  LoadOptions loading_;
  fuzz::CampaignOptions campaign_;
  ReportFiles files_;
  std::string engine_;
  int jobs_ = 1;
  std::string out_;
  std::vector<std::string> seeds_;
  std::vector<std::string> replay_;
  std::string known_path_;
  std::string keep_;
  std::string into_ = "corpus/regressions";
};

}  // namespace

std::unique_ptr<Command> make_fuzz_command() { return std::make_unique<FuzzCommand>(); }

}  // namespace lockstep::cli
