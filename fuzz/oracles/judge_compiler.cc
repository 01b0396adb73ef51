// The oracles for someone else's compiler. A failure is traced to the flag after which it first shows.
#include <algorithm>

#include "fuzz/compiler/crash_place.h"
#include "fuzz/oracles/equipment.h"
#include "fuzz/oracles/judge.h"
#include "fuzz/oracles/rewrite.h"
#include "fuzz/report/bug_report.h"
#include "ir/spirv/import.h"
#include "smt/precision.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

using Flags = std::vector<std::string>;
using Outcome = Compilation::Outcome;

constexpr int kMemoryMegabytes = 4096;
// The checker sees what no run shows, such as a lost qualifier, and mostly sees it at once.
constexpr uint64_t kCheckedShare = 32;
constexpr double kCheckSeconds = 0.05;
constexpr double kThoroughCheckSeconds = 1;

// One run of the compiler, and what is wrong with it.
struct Attempt {
  Compilation compiled;
  std::optional<Shader> after = std::nullopt;
  std::optional<Counterexample> found = std::nullopt;
  std::string_view oracle = {};

  bool fails() const { return compiled.outcome != Outcome::kCompiled || found; }
  std::string cause() const {
    if (found) return found->kind == Counterexample::Kind::kInterface ? "interface" : "wrong-result";
    return compiled.outcome == Outcome::kFailed ? "error" : std::string(to_string(compiled.outcome));
  }
};

// Where AFTER writes another value.
std::vector<device::Disagreement> cells_of(const Comparison& comparison, const device::Expectation& expected) {
  std::vector<device::Disagreement> wrong;
  for (const Observation& at : comparison.counterexample.differences) {
    const auto cell = std::ranges::find_if(expected.writes, [&](const device::Cell& each) {
      return each.name == at.name && (each.lane == kAllLanes || each.lane == at.lane);
    });
    if (cell != expected.writes.end() && !at.after.type.is_void()) wrong.push_back({*cell, at.after.bits});
  }
  return wrong;
}

class CompilerTest {
 public:
  CompilerTest(Judge& judge, const Case& input, const spirv::Words& module, const Shader* before)
      : judge_(judge), input_(input), module_(module), before_(before), equipment_(judge.equipment) {}

  Verdict run() {
    const Settings& settings = judge_.settings;
    if (!equipment_.sequence) prepare();
    Flags flags = sequence().is_varied() ? input_.flags : sequence().own_flags();
    // A case is data, and may come from anywhere.
    if (sequence().is_varied())
      std::erase_if(flags, [&](const std::string& flag) { return !std::ranges::contains(settings.flags, flag); });
    const bool is_final = settings.thorough && settings.explains;
    proves_ = settings.proves && judge_.one_in(kCheckedShare, 5);
    const double seconds = is_final ? settings.compiler_seconds : seconds_for_a_run();
    Attempt whole = attempt(judge_, flags, seconds);
    if (whole.compiled.outcome == Outcome::kHang && seconds < patience() && !settings.thorough) return std::nullopt;
    if (equipment_.coverage)
      equipment_.coverage->collect([&](uint64_t edge) { whole.fails() ? void() : judge_.coverage.note(edge); });
    if (!whole.fails()) {
      if (!whole.compiled.output.empty())
        note_behaviour(judge_.coverage, module_, whole.compiled.output, flags.empty() ? "" : flags.back());
      return std::nullopt;
    }
    proves_ = whole.oracle == "checker";
    known_ = whole.found;
    worst_ = std::move(whole);
    flags_ = std::move(flags);
    find_step();
    equipment_.last_blamed = flags_;
    if (is_final) drop_flags();
    return describe(is_final);
  }

 private:
  const Sequence& sequence() const { return *equipment_.sequence; }
  double patience() const { return equipment_.patience->seconds(); }
  // A worker and the reducer may be hasty, since triage looks again at what they leave.
  double seconds_for_a_run() const {
    const bool is_hasty = !judge_.settings.thorough || judge_.settings.is_reducing;
    return is_hasty ? equipment_.patience->seconds_for(module_.size()) : patience();
  }

  void prepare() {
    const double limit = judge_.settings.compiler_seconds;
    equipment_.sequence.emplace(judge_.settings.compiler, limit);
    if (!judge_.settings.thorough) equipment_.coverage.emplace();
    const Result<Compilation> empty = sequence().compiler(sequence().own_flags(), limit).compile(empty_module());
    equipment_.patience.emplace(limit, empty ? empty->seconds : limit);
  }

  Compiler compiler(const Flags& flags, double seconds) const {
    return sequence()
        .compiler(flags, seconds)
        .confined(&equipment_.runner, kMemoryMegabytes,
                  equipment_.coverage ? equipment_.coverage->environment() : Flags());
  }

  // If it cannot be run, the disk is full or we are interrupted, which the campaign notices.
  Attempt attempt(const Judge& judge, const Flags& flags, double seconds) const {
    Attempt result{compiler(flags, seconds).compile(module_).value_or(Compilation())};
    if (result.compiled.outcome != Outcome::kHang) {
      equipment_.patience->note_result(module_.size(), result.compiled.seconds);
    } else if (seconds >= patience()) {
      equipment_.patience->note_hang(result.compiled.seconds);
    }
    const spirv::Words& output = result.compiled.output;
    result.oracle = result.compiled.outcome == Outcome::kInvalid ? "validator" : "compiler";
    if (result.fails() || output.empty() || output == module_) return result;
    Result<Shader> after = spirv::import_module(output, {.name = "its output", .is_validated = true});
    judge.count(after && before_ != nullptr ? Count::kChanged : Count::kUnsupported);
    if (!after && !after.error().unsupported && before_ != nullptr)
      return {{Outcome::kInvalid, after.error().message, "", output}, {}, {}, "validator"};
    if (!after || before_ == nullptr) return result;
    const Pair pair = pair_with(result.after.emplace(std::move(*after)));
    result.oracle = "interpreter";
    if (known_ && known_->kind != Counterexample::Kind::kInterface) {
      Comparison again = compare(pair.before, pair.after, known_->inputs, pair.compare_options());
      if (again.outcome == Comparison::Outcome::kDifferent) result.found = std::move(again.counterexample);
    }
    if (!result.found) result.found = judge.search(pair, judge.settings.thorough);
    if (result.found || !proves_) return result;
    const Result<smt::CheckResult> checked = smt::check(
        pair.before, pair.after, {.timeout_seconds = judge.settings.thorough ? kThoroughCheckSeconds : kCheckSeconds});
    if (checked) judge.count(static_cast<Count>(static_cast<int>(Count::kProved) + static_cast<int>(checked->verdict)));
    result.oracle = "checker";
    result.found = checked
                       ? checked->counterexample
                       : Counterexample{.summary = checked.error().message, .kind = Counterexample::Kind::kInterface};
    return result;
  }

  Pair pair_with(const Shader& after) const { return {*before_, after, Contract::float_shader(), {}}; }

  // It counts for nothing in the campaign's tally.
  Attempt try_flags(const Flags& flags) {
    const Judge aside{judge_.settings, scratch_,    judge_.coverage, judge_.on_stage,
                      equipment_,      judge_.seed, judge_.subject};
    return attempt(aside, flags, seconds_for_a_run());
  }

  // How many flags to try next, if `good` are known to be right. Halving takes several runs that fail, and each may be
  // a hang, so the two sides of the last culprit come first.
  size_t next_count(size_t good) const {
    const Flags& last = equipment_.last_blamed;
    if (!last.empty() && last.size() <= flags_.size() && std::equal(last.begin(), last.end(), flags_.begin())) {
      for (const size_t count : {last.size() - 1, last.size()}) {
        if (good < count && count < flags_.size()) return count;
      }
    }
    return good + 1 < flags_.size() ? (good + flags_.size()) / 2 : 0;
  }

  // Cuts the flags after one before which all is well. A step that leaves an invalid module is to blame for whatever
  // follows. Any other failure with fewer flags may only show that the compiler needs the rest.
  void find_step() {
    size_t good = 0;  // This many are known to be right, if `input_of_step_` is set.
    while (!flags_.empty() && (input_of_step_.empty() || good + 1 < flags_.size())) {
      const size_t count = next_count(good);
      const Flags first(flags_.begin(), flags_.begin() + static_cast<ptrdiff_t>(count));
      Attempt partial = try_flags(first);
      if (partial.fails() && (partial.cause() == worst_.cause() || partial.cause() != "error")) {
        flags_ = first;
        if (partial.cause() != "hang" || worst_.cause() != "hang") worst_ = std::move(partial);
      } else {
        good = count;
        input_of_step_ = partial.compiled.output.empty() ? module_ : partial.compiled.output;
      }
    }
  }

  // Those before the guilty one that the failure does not need. It must stay the guilty one.
  void drop_flags() {
    for (size_t length = std::bit_floor(flags_.size()); length > 0; length /= 2) {
      for (size_t first = 0; first + length < flags_.size();) {
        Flags fewer = flags_;
        fewer.erase(fewer.begin() + static_cast<ptrdiff_t>(first),
                    fewer.begin() + static_cast<ptrdiff_t>(first + length));
        Attempt shorter = try_flags(fewer);
        const bool stays = shorter.fails() && shorter.cause() == worst_.cause();
        if (Attempt prefix = stays ? try_flags({fewer.begin(), fewer.end() - 1}) : Attempt();
            stays && !prefix.fails()) {
          input_of_step_ = std::move(prefix.compiled.output);
          flags_ = std::move(fewer);
          if (worst_.cause() != "hang") worst_ = std::move(shorter);
        } else {
          first += length;
        }
      }
    }
  }

  Failure describe(bool is_final) {
    const std::string cause = worst_.cause();
    const Compilation& compiled = worst_.compiled;
    Failure failure =
        worst_.found
            ? judge_.difference(cause, std::string(worst_.oracle), pair_with(*worst_.after), *worst_.found)
            : judge_.failure(cause, std::string(worst_.oracle), cat(compiled.detail, '\n', compiled.last_lines));
    if (!flags_.empty()) failure.culprit = flags_.back();
    if (cause == "invalid") failure.rewrite = broken_rule(input_of_step_, compiled.output, compiled.detail);
    if (cause == "wrong-result") {
      // A command that cannot be taken apart may do anything, so there the shader is all that can be told.
      const std::set<std::string> opcodes =
          flags_.empty() ? computing_opcodes(*before_) : rewritten_opcodes(input_of_step_, compiled.output);
      failure.rewrite = join(Flags(opcodes.begin(), opcodes.end()), " ");
    }
    if (cause == "crash" && judge_.settings.thorough && judge_.settings.locates) {
      failure.place =
          crash_place([&] { std::ignore = sequence().compiler(flags_, patience()).compile(module_); }, 2 * patience());
      if (!failure.place.empty()) append(failure.details, "in ", failure.place, '\n');
    }
    if (is_final && cause == "crash" && is_left_over()) {
      failure.culprit = flags_.end()[-2];
      failure.rewrite = kLeftBehind;
      append(failure.details, "It does not crash if ", flags_.back(), " runs in a process of its own.\n");
    }
    if (is_final) write_report(failure);
    return failure;
  }

  // The last step takes the same module by itself. Then the one before has left something wrong behind, such as a stale
  // analysis, and that crashes wherever it is next used.
  bool is_left_over() const {
    if (flags_.size() < 3) return false;  // One to make it, one to spoil it, and one to use it.
    const Result<Compilation> alone = compiler({flags_.back()}, patience()).compile(input_of_step_);
    return alone && alone->outcome != Outcome::kCrash;
  }

  // Only what needs no comparison is tried: no pass computes with ids.
  bool needs_its_ids() const {
    if (worst_.found || worst_.cause() == "hang") return false;
    const Result<Compilation> again =
        spirv::disassemble(module_)
            .and_then([](const std::string& text) { return spirv::assemble(text, ""); })
            .and_then([&](const spirv::Words& words) { return compiler(flags_, patience()).compile(words); });
    return again && again->outcome != worst_.compiled.outcome;
  }

  void write_report(Failure& failure) const {
    const std::string& cause = failure.cause;
    const std::string what = cause == "wrong-result" ? "A wrong result"
                             : cause == "interface"  ? "A changed interface"
                             : cause == "invalid"    ? "An invalid module"
                             : cause == "error"      ? "A valid module is refused"
                                                     : cat("A ", cause);
    const std::string version = sequence().ask("--version");
    BugReport report{
        .title = cat(
            what, failure.culprit.empty() || failure.culprit.contains('`') ? "" : cat(" with `", failure.culprit, '`')),
        .version = version.substr(0, version.find('\n')),
        .symptom = worst_.found ? worst_.found->summary : std::string(trim(failure.details)),
        .source = input_.program,
        .before = module_,
        .command = sequence().command(flags_),
        .after = worst_.compiled.output,
        .is_after_invalid = cause == "invalid",
        .needs_its_ids = needs_its_ids()};
    if (cause == "wrong-result" && !show_launch(report)) {
      const Pair pair = pair_with(*worst_.after);
      const Counterexample explained = worst_.found->given.empty()
                                           ? explain(pair.before, pair.after, *worst_.found, pair.compare_options())
                                           : *worst_.found;
      report.symptom = explained.summary;
      report.show(explained);
    }
    attach(failure, report);
  }

  // Looks for an input that shows the difference and that a device can be given, the plainest first.
  bool show_launch(BugReport& report) const {
    constexpr int kSubgroupSize = 8;
    constexpr uint64_t kSeeds = 12;
    const Result<device::Launch> launch = device::Launch::of(*before_, module_, kSubgroupSize);
    const Result<device::Launch> other = device::Launch::of(*worst_.after, report.after, kSubgroupSize);
    if (!launch || !other) return false;
    std::vector<Inputs> candidates = {launch->inputs(Fill::kZero, 0)};
    for (const Fill fill : {Fill::kSmall, Fill::kTypical, Fill::kMixed, Fill::kSpecial}) {
      for (uint64_t seed = 0; seed < kSeeds; ++seed) candidates.push_back(launch->inputs(fill, seed));
    }
    Inputs& own = candidates.emplace_back(launch->inputs(worst_.found->inputs.fill, worst_.found->inputs.seed));
    own.palette = worst_.found->inputs.palette;
    own.values.insert_range(worst_.found->inputs.values);
    const Pair pair = pair_with(*worst_.after);
    const NarrowingMap narrowing = smt::permitted_narrowing(*before_);
    std::vector<device::Disagreement> wrong;
    const auto differs = [&](const device::Expectation& expected) {
      const Comparison comparison = compare(pair.before, pair.after, expected.inputs, pair.compare_options());
      std::vector<device::Disagreement> cells = cells_of(comparison, expected);
      if (cells.empty()) return false;
      wrong = std::move(cells);
      report.symptom = comparison.counterexample.summary;
      return true;
    };
    return std::ranges::any_of(candidates, [&](const Inputs& inputs) {
      const std::optional<device::Expectation> expected = launch->expect(inputs, narrowing, &pair.after);
      if (!expected || !differs(*expected)) return false;
      const device::Expectation simplest = launch->simplify(*expected, narrowing, &pair.after, differs);
      report.show(launch->job(), simplest, wrong);
      return true;
    });
  }

  Judge& judge_;
  const Case& input_;
  const spirv::Words& module_;
  const Shader* before_;  // Null if it does not import. Crashes and invalid modules can be found all the same.
  Equipment& equipment_;
  Tally scratch_;
  bool proves_ = false;
  std::optional<Counterexample> known_;
  Attempt worst_;
  Flags flags_;  // That give it.
  spirv::Words input_of_step_;
};

}  // namespace

Verdict on_compiler(Judge& judge, const Case& input, const spirv::Words& module, const Shader* imported) {
  return CompilerTest(judge, input, module, imported).run();
}

}  // namespace lockstep::fuzz
