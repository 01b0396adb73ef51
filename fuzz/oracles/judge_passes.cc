// The oracles for passes.
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "fuzz/oracles/analyses.h"
#include "fuzz/oracles/judge.h"
#include "fuzz/oracles/legality.h"
#include "fuzz/oracles/nesting.h"
#include "fuzz/oracles/parsers.h"
#include "fuzz/oracles/watching.h"
#include "ir/text/text.h"
#include "ir/validate/validate.h"
#include "passes/registry.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

constexpr std::string_view kAnalyses = "analysis";

// Aborts the process if its scope takes more processor time than that, so that a busy machine is not taken for a hang.
class Watchdog {
 public:
  explicit Watchdog(double seconds) {
    [[maybe_unused]] static const auto kEarlierHandler = std::signal(SIGVTALRM, [](int) {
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

// While reducing, most candidates of a hang hang too, so they get less time.
bool run_pass(const Judge& judge, Shader& shader, const passes::Step& step, const Target& target,
              std::vector<std::string>* notes = nullptr) {
  const Watchdog watchdog((judge.settings.explains ? 2 : 0.05) * (1 + (shader.entry().id_bound() / 1000.0)));
  const Watching watched(true);
  return passes::run_pass(shader, step, target, notes);
}

// For a pass to work on.
Shader watched_clone(const Shader& shader) {
  const Watching watched(true);
  return shader.clone();
}

// The analyses are a subject of their own, since a fault in one is the same in every pass.
Verdict on_analyses(const Judge& judge, const Shader& shader) {
  const auto blame = [&](std::string analysis, std::string details) -> Verdict {
    if (details.empty()) return std::nullopt;
    return Failure{std::string(kAnalyses), std::move(analysis), "analysis", std::move(details), print_shader(shader)};
  };
  Verdict verdict = blame("precision", find_wrong_narrowing(shader, claimed_narrowing(shader)));
  if (!verdict && judge.one_in(8, 9))
    verdict = blame("dominance", find_wrong_dominance(shader, claimed_dominance, judge.seed));
  if (!verdict && judge.one_in(4, 10))
    verdict = blame("divergence", find_false_uniformity(shader, claimed_uniformity, judge.seed));
  return verdict;
}

Verdict at_nesting_limit(const Judge& judge, const Shader& before, const Shader& after, const passes::Step& step,
                         const Target& target) {
  std::optional<Shader> buried = bury_to_limit(before, after);
  if (!buried) return std::nullopt;
  const Shader unchanged = buried->clone();
  const bool progress = run_pass(judge, *buried, step, target);
  const auto fails = [&](std::string oracle, std::string_view how) {
    return judge.failure("nesting", std::move(oracle),
                         cat("with the entry point's body in blocks up to the limit of nesting: ", how));
  };
  if (const Result<> valid = validate(*buried); !valid) return fails("validator", valid.error().message);
  const bool has_changed = buried->instruction_count() != unchanged.instruction_count() ||
                           (progress && print_shader(*buried) != print_shader(unchanged));
  return progress == has_changed ? Verdict() : fails("progress", "it misreports its progress");
}

Verdict on_step(Judge& judge, const Shader& before, const std::string& before_text, const passes::Step& step,
                const Target& target, std::string& after_text) {
  Shader after = watched_clone(before);
  std::vector<std::string> notes;
  const bool progress = [&] {
    const Coverage::Scope counted(judge.coverage);
    return run_pass(judge, after, step, target, judge.one_in(8, 2) ? &notes : nullptr);
  }();
  if (const Result<> valid = validate(after); !valid)
    return judge.failure("invalid", "validator", valid.error().message);
  after_text = print_shader(after);
  if (progress != (after_text != before_text)) {
    return judge.failure(
        "progress", "progress",
        progress ? "it reports progress, but changed nothing" : "it changed the shader, but reports no progress");
  }
  if (!progress) return std::nullopt;
  judge.count(Count::kChanged);
  // The second run comes first: a pass that undoes its own work is better told so than that its result is wrong.
  const bool goes_on = run_pass(judge, after, step, target);
  if (goes_on && print_shader(after) == after_text)
    return judge.failure("progress", "progress", "a second run reports progress, but changed nothing");
  if (goes_on || (judge.one_in(2, 3) && print_shader(after) != after_text))
    return judge.failure("second-run", "second run",
                         "a second run changes the shader again, to:\n" + print_shader(after));
  if (judge.one_in(4, 4)) {
    Shader again = before.clone();
    run_pass(judge, again, step, target);
    if (print_shader(again) != after_text)
      return judge.failure("nondeterministic", "determinism", "another run gives:\n" + print_shader(again));
  }
  if (std::string illegal = find_new_illegal(before, after, step.target(target)); !illegal.empty())
    return judge.failure("illegal", "target", std::move(illegal));
  if (Verdict verdict = at_nesting_limit(judge, before, after, step, target)) return verdict;
  return judge.same_meaning({before, after, step.pass->contract, step.target(target)},
                            judge.settings.mode == Mode::kProver || judge.one_in(24, 5));
}

Verdict on_steps(Judge& judge, const Case& input, const std::vector<passes::Step>& steps) {
  std::optional<Shader> current;
  std::string before_text = print_shader(input.shader);
  for (const passes::Step& step : steps) {
    judge.begin(step.pass->name);
    const Shader& before = current ? *current : input.shader;
    std::string after_text;
    if (Verdict verdict = on_step(judge, before, before_text, step, input.target, after_text)) {
      verdict->before = before_text;
      verdict->after = after_text;
      return verdict;
    }
    if (after_text == before_text || (&step == &steps.back() && !judge.one_in(4, 1))) continue;
    std::expected<Shader, Failure> next = round_trip(after_text);
    if (!next) return judge.blamed(next.error());
    current = std::move(*next);
    before_text = std::move(after_text);
  }
  return std::nullopt;
}

}  // namespace

Verdict on_passes(Judge& judge, const Case& input) {
  if (judge.on_stage) judge.on_stage(kAnalyses);
  if (Verdict verdict = on_analyses(judge, input.shader)) return verdict;
  const Result<std::vector<passes::Step>> steps = passes::parse_steps(input.passes);
  const auto is_tested = [&](const passes::Step& step) {
    return std::ranges::count(judge.settings.passes, step.pass) != 0;
  };
  if (steps && std::ranges::any_of(*steps, is_tested)) return on_steps(judge, input, *steps);
  for (const passes::Pass* pass : judge.settings.passes) {
    if (Verdict verdict = on_steps(judge, input, {passes::Step(*pass)})) return verdict;
  }
  return std::nullopt;
}

}  // namespace lockstep::fuzz
