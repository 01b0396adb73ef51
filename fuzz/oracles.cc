// The cheap oracles run on every case. The dear ones run on the share that the case's seed picks, so that a case
// always gets the same ones, and a thorough run is a superset of an ordinary one.
#include "fuzz/oracles.h"

#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "fuzz/parsers.h"
#include "fuzz/process.h"
#include "ir/interp/inputs_file.h"
#include "ir/spirv/import.h"
#include "ir/support/directories.h"
#include "ir/support/files.h"
#include "ir/support/random.h"
#include "ir/support/text.h"
#include "ir/text/text.h"
#include "ir/validate/validate.h"
#include "passes/registry.h"
#include "smt/check.h"
#include "smt/precision.h"
#include "smt/self_test.h"

namespace lockstep::fuzz {
namespace {

using Verdict = std::optional<Failure>;

// Of search_difference()'s sequence, every case gets the first two trials and a window of three more.
constexpr int kAllTrials = 48;
constexpr uint64_t kFuel = 4000;
constexpr double kCheckSeconds = 1;
constexpr double kCompilerSeconds = 10;

std::string describe(const Counterexample& counterexample) {
  constexpr size_t kShown = 8;
  std::string text = counterexample.summary;
  for (const Observation& at :
       std::span(counterexample.differences).first(std::min(kShown, counterexample.differences.size()))) {
    const auto side = [&](const Scalar& value) {
      return value.type.is_void() ? at.note : print_scalar(value.type, value.bits);
    };
    text += cat("\n  ", at.name, at.lane == kAllLanes ? "" : cat(" in lane ", at.lane), ": ", side(at.before),
                " before, ", side(at.after), " after");
  }
  return text;
}

// Two shaders, and what AFTER may do.
struct Pair {
  const Shader& before;
  const Shader& after;
  Contract contract;
  Target target;

  CompareOptions compare_options() const {
    return {.contract = contract,
            .target = target,
            .narrowing = contract.precision ? smt::permitted_narrowing(before) : NarrowingMap(),
            .max_subgroup_size = target.max_subgroup_size,
            .fuel = kFuel};
  }
};

// Aborts the process if its scope takes more processor time than that, so that a busy machine is not taken for a hang.
class Watchdog {
 public:
  explicit Watchdog(double seconds) {
    std::signal(SIGVTALRM, [](int) {
      std::ignore = write(STDERR_FILENO, kHangMessage.data(), kHangMessage.size());
      std::abort();
    });
    set(static_cast<int64_t>(seconds * 1e6));
  }
  ~Watchdog() { set(0); }

 private:
  static void set(int64_t microseconds) {
    const itimerval timer{.it_value = {microseconds / 1000000, microseconds % 1000000}};
    setitimer(ITIMER_VIRTUAL, &timer, nullptr);
  }
};

class Judge {
 public:
  Judge(const Settings& settings, Tally& tally, Coverage& coverage, const StageObserver& on_stage)
      : settings_(settings), tally_(tally), coverage_(coverage), on_stage_(on_stage) {}

  Verdict run(std::string_view bytes) {
    tally_.add(kInputsRow, Count::kRuns);
    if (takes_bytes(settings_.mode)) return on_bytes(bytes);
    const Result<Case> input = parse_case(bytes);
    if (!input) return std::nullopt;
    tally_.add(kInputsRow, Count::kChanged);
    seed_ = input->seed;
    if (runs_passes(settings_.mode)) return on_passes(*input);
    begin(to_string(settings_.mode));
    if (settings_.mode == Mode::kChecker) return on_twins(*input);
    return on_module(*input);
  }

 private:
  void begin(std::string_view subject) {
    subject_ = subject;
    if (on_stage_) on_stage_(subject);
    count(Count::kRuns);
  }
  void count(Count what) { tally_.add(subject_, what); }
  bool one_in(uint64_t many, uint64_t salt) const { return settings_.thorough || mix(seed_, salt) % many == 0; }

  Failure failure(std::string cause, std::string oracle, std::string details) const {
    return {std::string(subject_), std::move(cause), std::move(oracle), std::move(details)};
  }

  Failure blamed(Failure found) const {
    found.subject = subject_;
    return found;
  }

  Failure difference(std::string cause, std::string oracle, const Pair& pair, Counterexample found) const {
    if (settings_.thorough && settings_.explains && found.given.empty())
      found = explain(pair.before, pair.after, found, pair.compare_options());
    Failure result = failure(std::move(cause), std::move(oracle),
                             cat(describe(found), "\nunder the contract: ", pair.contract.name()));
    result.before = print_shader(pair.before);
    result.after = print_shader(pair.after);
    result.inputs = print_inputs(found.inputs, pair.before, &pair.after);
    return result;
  }

  std::optional<Counterexample> search(const Pair& pair, bool all_trials) {
    const CompareOptions options = pair.compare_options();
    const int window = 2 + static_cast<int>(seed_ % (kAllTrials - 4));
    const std::array few = {0, 1, window, window + 1, window + 2};
    Search result = all_trials ? search_difference(pair.before, pair.after, options, seed_, 0, kAllTrials)
                               : search_difference(pair.before, pair.after, options, seed_, few);
    if (result.answered != 0) count(Count::kCompared);
    return std::move(result.found);
  }

  Result<smt::CheckResult> check(const Pair& pair, bool solver_only) {
    Result<smt::CheckResult> result = smt::check(pair.before, pair.after,
                                                 {.contract = pair.contract,
                                                  .target = pair.target,
                                                  .timeout_seconds = settings_.thorough ? 4 * kCheckSeconds
                                                                     : solver_only      ? kCheckSeconds / 4
                                                                                        : kCheckSeconds,
                                                  .solver_only = solver_only});
    if (result) count(static_cast<Count>(static_cast<int>(Count::kProved) + static_cast<int>(result->verdict)));
    return result;
  }

  // The checker alone is too ready to say that AFTER has gained a permission, so the interpreter must show where.
  Verdict new_choice(const Pair& pair) const {
    CompareOptions options = pair.compare_options();
    options.narrowing = smt::permitted_narrowing(pair.before);
    const std::optional<Counterexample> found =
        search_new_choice(pair.before, pair.after, options, smt::permitted_narrowing(pair.after), seed_, kAllTrials);
    if (!found) return std::nullopt;
    Failure result = failure("permissions", "checker", found->summary);
    result.inputs = print_inputs(found->inputs, pair.before, &pair.after);
    return result;
  }

  Verdict same_meaning(const Pair& pair, bool prove) {
    if (auto found = search(pair, settings_.thorough))
      return difference("wrong-result", "interpreter", pair, std::move(*found));
    if (!prove || !settings_.proves) return std::nullopt;
    const Result<smt::CheckResult> result = check(pair, false);
    if (!result) return failure("interface", "checker", result.error().message);
    if (result->gains_permission && runs_passes(settings_.mode)) return new_choice(pair);
    if (result->verdict != smt::Verdict::kRefuted) return std::nullopt;
    return difference("wrong-result", "checker", pair, *result->counterexample);
  }

  // While reducing, most candidates of a hang hang too, so they get less time.
  bool run_pass(Shader& shader, const passes::Step& step, const Target& target,
                std::vector<std::string>* notes = nullptr) const {
    const Watchdog watchdog((settings_.explains ? 2 : 0.05) * (1 + (shader.entry().id_bound() / 1000.0)));
    return passes::run_pass(shader, step, target, notes);
  }

  Verdict on_passes(const Case& input) {
    const Result<std::vector<passes::Step>> steps = passes::parse_steps(input.passes);
    const auto is_tested = [&](const passes::Step& step) {
      return std::ranges::count(settings_.passes, step.pass) != 0;
    };
    if (steps && std::ranges::any_of(*steps, is_tested)) return on_steps(input, *steps);
    for (const passes::Pass* pass : settings_.passes) {
      if (Verdict verdict = on_steps(input, {passes::Step(*pass)})) return verdict;
    }
    return std::nullopt;
  }

  Verdict on_steps(const Case& input, const std::vector<passes::Step>& steps) {
    std::optional<Shader> current;
    std::string before_text = print_shader(input.shader);
    for (const passes::Step& step : steps) {
      begin(step.pass->name);
      const Shader& before = current ? *current : input.shader;
      std::string after_text;
      if (Verdict verdict = on_step(before, before_text, step, input.target, after_text)) {
        verdict->before = before_text;
        verdict->after = after_text;
        return verdict;
      }
      if (after_text == before_text || (&step == &steps.back() && !one_in(4, 1))) continue;
      std::expected<Shader, Failure> next = round_trip(after_text);
      if (!next) return blamed(next.error());
      current = std::move(*next);
      before_text = std::move(after_text);
    }
    return std::nullopt;
  }

  Verdict on_step(const Shader& before, const std::string& before_text, const passes::Step& step, const Target& target,
                  std::string& after_text) {
    Shader after = before.clone();
    std::vector<std::string> notes;
    const bool progress = [&] {
      const Coverage::Scope counted(coverage_);
      return run_pass(after, step, target, one_in(8, 2) ? &notes : nullptr);
    }();
    if (const Result<> valid = validate(after); !valid) return failure("invalid", "validator", valid.error().message);
    after_text = print_shader(after);
    if (progress != (after_text != before_text)) {
      return failure(
          "progress", "progress",
          progress ? "it reports progress, but changed nothing" : "it changed the shader, but reports no progress");
    }
    if (!progress) return std::nullopt;
    count(Count::kChanged);
    // The second run comes first: a pass that undoes its own work is better told so than that its result is wrong.
    Shader again = after.clone();
    const bool goes_on = run_pass(again, step, target);
    if (goes_on && print_shader(again) == after_text)
      return failure("progress", "progress", "a second run reports progress, but changed nothing");
    if (goes_on || (one_in(2, 3) && print_shader(again) != after_text)) {
      return failure("second-run", "second run", "a second run changes the shader again, to:\n" + print_shader(again));
    }
    if (one_in(4, 4)) {
      again = before.clone();
      run_pass(again, step, target);
      if (print_shader(again) != after_text)
        return failure("nondeterministic", "determinism", "another run gives:\n" + print_shader(again));
    }
    return same_meaning({before, after, step.pass->contract, step.target(target)},
                        settings_.mode == Mode::kProver || one_in(24, 5));
  }

  Verdict on_twins(const Case& input) {
    constexpr std::array kContracts = {Contract::float_exact(),     Contract::float_shader(),
                                       Contract::float_shader(),    Contract{},
                                       Contract{.algebraic = true}, Contract{.precision = true}};
    if (const auto disagreement = one_in(4, 8) ? smt::find_opcode_disagreement(seed_) : std::nullopt) {
      return failure("opcode", "checker", *disagreement);
    }
    if (!input.twin) return std::nullopt;
    const Pair pair{input.shader, *input.twin, kContracts[seed_ % kContracts.size()], input.target};
    std::optional<Counterexample> found = search(pair, true);
    if (found) count(Count::kChanged);
    // Where the interpreter sees no difference, a proof is probably right, and so tests less.
    if (!found && !one_in(4, 6)) return std::nullopt;
    const Result<smt::CheckResult> result = check(pair, mix(seed_, 7) % 8 != 0);
    if (!result) return std::nullopt;
    if (found && result->verdict == smt::Verdict::kProved) {
      Failure proof = difference("false-proof", "interpreter", pair, std::move(*found));
      proof.details += cat("\nbut the checker's stage '", result->stage, "' says: proved, ", result->reason);
      return proof;
    }
    if (result->verdict != smt::Verdict::kRefuted) return std::nullopt;
    CompareOptions options = pair.compare_options();
    options.fuel = 10'000'000;
    const bool replays = compare(pair.before, pair.after, result->counterexample->inputs, options).outcome ==
                         Comparison::Outcome::kDifferent;
    if (replays && print_shader(pair.before) != print_shader(pair.after)) return std::nullopt;
    return difference("false-refutation", "interpreter", pair, *result->counterexample);
  }

  Verdict on_module(const Case& input) {
    const Shader& shader = input.shader;
    const Result<spirv::Words> words = module_of(input);
    const Result<Shader> imported =
        words.and_then([](const spirv::Words& module) { return spirv::import_module(module); });
    if (!imported && imported.error().unsupported) {
      count(Count::kUnsupported);
      return std::nullopt;
    }
    if (!imported) {
      subject_ = to_string(Mode::kExport);
      return failure("invalid", "validator", imported.error().message);
    }
    if (settings_.mode == Mode::kCompiler) return on_compiler(*words, *imported);
    count(Count::kChanged);
    if (auto found = search({shader, *imported, Contract::float_shader(), {}}, settings_.thorough)) {
      return difference("wrong-result", "interpreter", {shader, *imported, Contract::float_shader(), {}},
                        std::move(*found));
    }
    return std::nullopt;
  }

  Verdict on_compiler(const spirv::Words& words, const Shader& before) {
    const Result<TemporaryDirectory> made = TemporaryDirectory::create();
    if (!made) return std::nullopt;  // The disk is full, which the campaign notices.
    const TemporaryDirectory& scratch = *made;
    const std::string bytes = spirv::to_bytes(words);
    if (!write_file_atomically(scratch / "in.spv", bytes)) return std::nullopt;
    const std::string command =
        substitute(substitute(settings_.compiler, "{in}", scratch / "in.spv"), "{out}", scratch / "out.spv");
    const Exit exit = run_shell(command, kCompilerSeconds);
    if (exit.timed_out)
      return failure("hang", "compiler", cat("the compiler ran for more than ", kCompilerSeconds, " s"));
    if (exit.code != 0)
      return failure(exit.code > 128 && exit.code < 128 + NSIG ? "crash" : "error", "compiler",
                     cat("exit code ", exit.code, ": ", exit.output));
    const Result<std::string> output = read_file(scratch / "out.spv");
    if (output && *output == bytes) return std::nullopt;
    const Result<Shader> after =
        output.and_then([](const std::string& raw) { return spirv::from_bytes(raw, "the output"); })
            .and_then([](const spirv::Words& module) { return spirv::import_module(module, {.name = "the output"}); });
    if (!after && !after.error().unsupported) return failure("invalid", "validator", after.error().message);
    count(after ? Count::kChanged : Count::kUnsupported);
    return after ? same_meaning({before, *after, Contract::float_shader(), {}}, one_in(8, 5)) : std::nullopt;
  }

  Verdict on_bytes(std::string_view bytes) {
    begin(to_string(settings_.mode));
    const Parsed parsed = judge_parser(settings_.mode, bytes);
    if (parsed.accepted) {
      tally_.add(kInputsRow, Count::kChanged);
      count(Count::kChanged);
    }
    return parsed.failure.transform([&](const Failure& found) { return blamed(found); });
  }

  const Settings& settings_;
  Tally& tally_;
  Coverage& coverage_;
  const StageObserver& on_stage_;
  std::string_view subject_;
  uint64_t seed_ = 0;
};

}  // namespace

std::optional<Failure> judge(std::string_view input, const Settings& settings, Tally& tally, Coverage& coverage,
                             const StageObserver& on_stage) {
  return Judge(settings, tally, coverage, on_stage).run(input);
}

}  // namespace lockstep::fuzz
