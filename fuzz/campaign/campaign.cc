#include "fuzz/campaign/campaign.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <limits>
#include <map>
#include <memory>

#include "fuzz/campaign/subject.h"
#include "fuzz/campaign/triage.h"
#include "fuzz/targets/worker.h"
#include "support/child.h"
#include "support/clock.h"
#include "support/directories.h"
#include "support/files.h"
#include "support/random.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

constexpr std::string_view kFormat = "lockstep campaign 1\n";
// Fuzzing stops while there is still room to save what it has found.
constexpr uint64_t kReserveBytes = 4 << 20;
// A worker that ends this often in a row without running anything cannot start.
constexpr int kMaxFalseStarts = 3;
// A campaign that has compared nothing by its time goes on for this much longer.
constexpr double kLateStartSeconds = 2;

struct Slot {
  Engine engine;
  std::unique_ptr<Child> child;
  uint64_t inputs_at_start = 0;
  int false_starts = 0;
};

// Marks a directory as a campaign's, and holds it against other campaigns.
class Lock {
 public:
  ~Lock() { close(file_); }

  Result<> acquire(const std::string& directory) {
    const std::string marker = directory + "/campaign";
    const Result<std::string> format = read_file(marker);
    if (format && *format != kFormat) return fail(cat(marker, ": this Lockstep reads only '", trim(kFormat), "'"));
    if (!format) {
      const std::vector<std::string> names = list_directory(directory);
      if (std::ranges::any_of(names, [](const std::string& name) { return name != "corpus"; })) {
        return fail(cat(directory, ": is not empty, and holds no campaign"));
      }
      const Result<> marked =
          make_directories(directory).and_then([&] { return write_file_atomically(marker, kFormat); });
      if (!marked) return marked;
    }
    file_ = open(directory.c_str(), O_RDONLY | O_CLOEXEC);
    if (flock(file_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
      return fail(cat(directory, ": another campaign is running here"));
    return {};
  }

 private:
  int file_ = -1;
};

class Supervisor {
 public:
  Supervisor(const CampaignOptions& options, const CampaignObserver& observer)
      : options_(options),
        observer_(observer),
        directory_(options.settings.directory),
        replayer_{.settings = options.settings,
                  .sanitized_program = options.programs.libfuzzer,
                  .cancelled = [this] { return must_stop_triage(grace()); }},
        random_(options.seed) {
    // A failure that waits from an earlier run may be of any pass.
    if (runs_passes(options.settings.mode)) any_pass_.emplace(replayer_).settings.passes = select_passes("").value();
  }

  Result<CampaignState> run() {
    if (const Result<> ready = prepare(); !ready) return std::unexpected(ready.error());
    start_ = monotonic_seconds();
    recall_findings();
    // Our own passes are soon replayed, and that is not taken from their time.
    if (!is_outside(options_.settings.mode)) start_ = monotonic_seconds();
    for (const Engine engine : options_.workers) slots_.push_back({engine});
    next_watch_ = start_ + 1;
    while (!is_over()) {
      for (size_t index = 0; index < slots_.size(); ++index) tend(index);
      if (!triage_one()) usleep(50'000);
      watch();
    }
    finish();
    return std::move(state_);
  }

 private:
  Result<> prepare() {
    Result<> done = lock_.acquire(directory_);
    for (const std::string_view part : {kCorpus, kFindings, kInbox, kWork}) {
      if (done) done = make_directories(cat(directory_, part));
    }
    // What the workers of a run that was killed left behind.
    for (const std::string& name : done ? list_directory(cat(directory_, kWork)) : std::vector<std::string>()) {
      if (done && std::isdigit(static_cast<unsigned char>(name[0])) != 0)
        done = collect(directory_, std::strtoul(name.c_str(), nullptr, 10), true);
    }
    if (done) done = adopt_subject(options_.settings);
    for (const std::string& input : options_.seed_inputs) {
      if (done) done = write_file_atomically(cat(directory_, kCorpus, name_in_corpus(input)), input);
    }
    return done.and_then([&] { return Tally::open(cat(directory_, kTallyFile), true); }).transform([&](Tally tally) {
      tally_ = std::move(tally);
    });
  }

  // The findings of earlier runs count for as long as they fail.
  void recall_findings() {
    for (const std::string& name : list_directory(cat(directory_, kFindings))) {
      const std::string path = cat(directory_, kFindings, name);
      const Result<std::string> input = case_of_finding(path).and_then(read_file);
      const TriageOptions as_it_is{.seconds = 0,
                                   .is_known = [&](const Finding&) { return is_outside(options_.settings.mode); }};
      std::optional<Finding> finding =
          input && !observer_.cancelled() ? triage(*input, replayer_, as_it_is) : std::nullopt;
      if (!finding || !name.starts_with(finding->failure.signature()) || find(*finding) != nullptr) continue;
      // Lists of known findings have it by the name that it was saved under.
      if (is_outside(options_.settings.mode))
        aliases_[std::exchange(finding->name, name.substr(0, name.find('.')))] = state_.findings.size();
      state_.findings.push_back({std::move(*finding), path, 0, 0, false});
    }
  }

  bool has_enough() const {
    return options_.stop_at_first &&
           std::ranges::any_of(state_.findings, [&](const auto& found) { return !observer_.is_known(found.finding); });
  }

  // How long triage may go on past the campaign's time. Someone else's program may hang at every step of it.
  double grace() const {
    return is_outside(options_.settings.mode) ? std::clamp(options_.seconds / 10, 3.0, 30.0) : 90;
  }

  // Whatever asks this keeps the supervisor from its rounds, so it also ends the workers on time.
  bool is_past(double extra_seconds) {
    const double late = monotonic_seconds() - start_ - options_.seconds;
    if (late >= kLateStartSeconds || (late >= 0 && has_compared())) stop_workers();
    return late >= extra_seconds;
  }

  bool must_stop_triage(double extra_seconds) {
    watch();
    return is_past(extra_seconds);
  }

  bool has_compared() {
    update_counts();
    return state_.has_compared;
  }

  void stop_workers() {
    if (std::exchange(has_stopped_, true)) return;
    for (const Slot& slot : slots_) {
      if (slot.child != nullptr) slot.child->signal(SIGTERM);
    }
    state_.seconds = monotonic_seconds() - start_;
  }

  bool is_over() {
    return (is_past(0) && has_stopped_) || observer_.cancelled() || !state_.stopped.empty() || has_enough();
  }

  void require(const Result<>& done) {
    if (!done && state_.stopped.empty()) state_.stopped = done.error().message;
  }

  std::string log_of(size_t index) const { return cat(directory_, kWork, "log.", index); }

  void tend(size_t index) {
    Slot& slot = slots_[index];
    const uint64_t inputs = tally_.get(kInputsRow, Count::kRuns);
    if (slot.child != nullptr) {
      const std::optional<Exit> exit = slot.child->wait(0);
      if (!exit) return;
      ++state_.restarts;
      require(collect(directory_, index, true));
      const bool gave_up =
          exit->exited_with(127) || exit->exited_with(2) || (slot.engine == Engine::kAfl && exit->exited_with(1));
      slot.false_starts = gave_up || inputs == slot.inputs_at_start ? slot.false_starts + 1 : 0;
      if (slot.false_starts >= kMaxFalseStarts) {
        const std::string_view output = exit->output;
        return require(fail(cat(kEngineNames[static_cast<size_t>(slot.engine)], " does not start:\n",
                                output.substr(output.size() - std::min<size_t>(output.size(), 1500)))));
      }
    }
    slot.inputs_at_start = inputs;
    const uint64_t seed = random_.next();
    slot.child = std::make_unique<Child>(
        [&] { return run_engine(slot.engine, options_.programs, options_.settings, index, seed); },
        ChildOptions{.log = log_of(index), .cleans_up = slot.engine == Engine::kAfl});
  }

  CampaignState::Found* find(const Finding& finding) {
    if (aliases_.contains(finding.name)) return &state_.findings[aliases_[finding.name]];
    const auto found =
        std::ranges::find_if(state_.findings, [&](const auto& at) { return at.finding.covers(finding); });
    return found != state_.findings.end() ? &*found : nullptr;
  }

  // An input that kills its worker would do so again at each restart.
  void drop_from_corpus(const std::string& inbox_name, const std::string& input) {
    remove_tree(cat(directory_, kCorpus, name_in_corpus(input)));
    const std::string hash = inbox_name.substr(inbox_name.rfind('-') + 1);
    if (!hash.empty()) remove_tree(cat(directory_, kCorpus, hash));
  }

  void record(Finding finding, bool was_counted) {
    reduce_seconds_ += finding.reduce_seconds;
    const uint64_t hits = was_counted ? 0 : 1;
    if (!was_counted) tally_.add(finding.failure.subject, Count::kHits);
    if (CampaignState::Found* known = find(finding)) {
      known->hits += splits_by_shader(options_.settings.mode) ? 1 : hits;
      return;
    }
    std::string path = cat(directory_, kFindings, finding.name);
    // A finding of this name that no longer fails stays as it is.
    for (int copy = 2; access(path.c_str(), F_OK) == 0; ++copy)
      path = cat(directory_, kFindings, finding.name, '.', copy);
    require(save_finding(finding, options_.settings, path));
    const double seconds = monotonic_seconds() - start_ - finding.reduce_seconds;
    state_.findings.push_back(
        {std::move(finding), path, seconds, splits_by_shader(options_.settings.mode) ? 1 : hits, true});
    observer_.on_finding(state_.findings.back());
  }

  // A large shader has the opcodes of many a finding. So one that seems known is reduced all the same, for as long as
  // reducing has taken only a small share of the time.
  bool needs_no_look(const Finding& finding) {
    constexpr double kShare = 0.2;
    const CampaignState::Found* known = find(finding);
    if (known == nullptr) return false;
    const bool is_certain =
        known->finding.opcodes.empty() || (known->finding.name == finding.name && !finding.culprit.empty());
    return is_certain || has_stopped_ || reduce_seconds_ > kShare * (monotonic_seconds() - start_);
  }

  bool triage_one() {
    const std::vector<std::string> names = list_directory(cat(directory_, kInbox));
    if (names.empty()) return false;
    const std::string path = cat(directory_, kInbox, names[0]);
    const std::string input = read_file(path).value_or("");
    // Only a bound: a reduction mostly ends far sooner.
    const double seconds = is_outside(options_.settings.mode) ? 120 : 60;
    const Result<Case> parsed = any_pass_ ? parse_case(input) : fail("");
    const bool names_passes = parsed && !parsed->passes.empty();
    std::optional<Finding> finding =
        triage(input, names_passes ? *any_pass_ : replayer_,
               {seconds, [&] { return observer_.cancelled() || must_stop_triage(grace() / 2); },
                [&](const Finding& at) { return needs_no_look(at); }});
    if (!finding && (observer_.cancelled() || is_past(grace()))) return false;  // It stays for the next run.
    const bool by_oracle = names[0].starts_with("failure-");
    if (finding) {
      if (!by_oracle) drop_from_corpus(names[0], input);
      record(std::move(*finding), by_oracle);
    } else if (!names[0].starts_with("last-")) {
      ++state_.unconfirmed;
      require(make_directories(cat(directory_, kUnconfirmed)).and_then([&] {
        return write_file_atomically(cat(directory_, kUnconfirmed, names[0]), input);
      }));
    }
    if (state_.stopped.empty()) remove_tree(path);
    return true;
  }

  void update_counts() {
    state_.inputs = tally_.get(kInputsRow, Count::kRuns);
    state_.valid_inputs = tally_.get(kInputsRow, Count::kChanged);
    state_.edges = tally_.get(kEdgesRow, Count::kHits);
    state_.subjects.clear();
    if (!runs_passes(options_.settings.mode))
      state_.subjects.push_back({std::string(to_string(options_.settings.mode))});
    for (const passes::Pass* pass : options_.settings.passes) {
      if (runs_passes(options_.settings.mode)) state_.subjects.push_back({std::string(pass->name)});
    }
    for (CampaignState::Subject& subject : state_.subjects) {
      for (size_t i = 0; i < subject.counts.size(); ++i)
        subject.counts[i] = tally_.get(subject.name, static_cast<Count>(i));
      for (const Count count : {Count::kCompared, Count::kProved, Count::kRefuted, Count::kBounded, Count::kUnknown})
        state_.has_compared |= tally_.get(subject.name, count) != 0;
    }
    state_.has_compared |= takes_bytes(options_.settings.mode) && state_.inputs != 0;
  }

  void update_state() {
    update_counts();
    state_.corpus = list_directory(cat(directory_, kCorpus)).size();
    state_.waiting = list_directory(cat(directory_, kInbox)).size();
  }

  // Acts once a second, from the start of the workers to their end. Triage calls it too, since that may take minutes.
  void watch() {
    if (monotonic_seconds() < next_watch_ || has_stopped_) return;
    next_watch_ = monotonic_seconds() + 1;
    struct statvfs disk{};
    if (statvfs(directory_.c_str(), &disk) == 0 && disk.f_blocks != 0 &&
        disk.f_bavail * disk.f_frsize < kReserveBytes) {
      require(fail(cat(directory_, ": the disk is full")));
    }
    if (++ticks_ % (monotonic_seconds() - start_ < 60 ? 2 : 30) == 0) {
      for (size_t index = 0; index < slots_.size(); ++index) require(collect(directory_, index, false));
    }
    // AFL++ writes a line for each turn of its queue.
    for (size_t index = 0; ticks_ % 600 == 0 && index < slots_.size(); ++index)
      std::ignore = truncate(log_of(index).c_str(), 0);
    state_.seconds = monotonic_seconds() - start_;
    update_state();
    observer_.on_status(state_);
  }

  void finish() {
    stop_workers();
    for (size_t index = 0; index < slots_.size(); ++index) {
      const bool ended_by_us = slots_[index].child != nullptr && slots_[index].child->finish(3).signal() == SIGTERM;
      if (ended_by_us) remove_tree(cat(directory_, kWork, index, "/current"));
      require(collect(directory_, index, true));
    }
    const double deadline = monotonic_seconds() + std::min(grace(), 30.0);
    const auto may_go_on = [&] { return !observer_.cancelled() && state_.stopped.empty(); };
    while (may_go_on() && monotonic_seconds() < deadline && !has_enough() && triage_one()) {
    }
    update_state();
    for (CampaignState::Found& found : state_.findings)
      found.hits += is_outside(options_.settings.mode) ? 0 : tally_.get(found.finding.name, Count::kHits);
    if (!options_.minimize || !may_go_on()) return;
    require(minimize_corpus(options_.programs, options_.settings, observer_.cancelled));
    state_.corpus = list_directory(cat(directory_, kCorpus)).size();
  }

  const CampaignOptions& options_;
  const CampaignObserver& observer_;
  const std::string& directory_;
  Replayer replayer_;
  std::optional<Replayer> any_pass_;
  Random random_;
  Lock lock_;
  Tally tally_;
  std::vector<Slot> slots_;
  CampaignState state_;
  std::map<std::string, size_t> aliases_;  // What findings of earlier runs would be named today.
  bool has_stopped_ = false;
  double start_ = 0;
  double next_watch_ = std::numeric_limits<double>::infinity();
  double reduce_seconds_ = 0;
  uint64_t ticks_ = 0;
};

}  // namespace

Result<CampaignState> run_campaign(const CampaignOptions& options, const CampaignObserver& observer) {
  return Supervisor(options, observer).run();
}

}  // namespace lockstep::fuzz
