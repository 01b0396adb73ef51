// Beside Alive2: the problems of corpus/peer, also with the checker's stages switched on one by one, and Mesa's rules.
#include <algorithm>
#include <cmath>

#include "ir/io/io.h"
#include "smt/check.h"
#include "support/clock.h"
#include "support/directories.h"
#include "support/files.h"
#include "support/program.h"
#include "support/strings.h"
#include "tools/bench/ablation.h"
#include "tools/bench/bench.h"
#include "tools/bench/mesa_rules.h"

namespace lockstep::bench {
namespace {

constexpr double kAliveQuerySeconds = 10;  // Its default.

struct Problem {
  std::string name;
  std::string expected;

  std::string file(std::string_view suffix) const { return cat("corpus/peer/", name, suffix); }
};

Result<std::vector<Problem>> read_problems() {
  return read_text_file("corpus/peer/EXPECTED.tsv").transform([](const std::string& text) {
    std::vector<Problem> problems;
    for (const std::string_view line : split(text, '\n')) {
      const std::vector<std::string_view> cells = split(line, '\t');
      if (cells.size() > 1 && cells[0] != "name") problems.emplace_back(std::string(cells[0]), std::string(cells[1]));
    }
    return problems;
  });
}

// As a whole process: the median of five runs, or the one run if it takes over a second.
Result<Exit> time_process(const std::vector<std::string>& command) {
  constexpr double kLongest = 300;
  std::vector<double> seconds;
  Result<Exit> run;
  while (seconds.size() < 5 && (seconds.empty() || seconds.back() < 1)) {
    run = run_program(command, kLongest);
    if (!run) return run;
    seconds.push_back(run->seconds);
  }
  run->seconds = percentile(seconds, 50);
  return run;
}

Result<std::string_view> verdict_of_alive(const Exit& run) {
  if (run.output.contains("ERROR: Timeout") || run.timed_out()) return "timeout";
  if (run.output.contains("Transformation doesn't verify")) return "incorrect";
  if (run.output.contains("Transformation seems to be correct")) return "correct";
  return fail("alive-tv gave no verdict:\n" + run.output);
}

// How the two tools did on one family of Mesa's rules.
struct Tally {
  std::array<std::vector<double>, 2> seconds;  // Lockstep's, and Alive2's.
  std::array<int, 2> decided{};
  std::vector<std::string> slower;  // By line.
  std::vector<std::string> disputed;
};

Result<> compare_on(const MesaProblem& problem, const Request& request, const std::string& folder, Tally& tally) {
  const std::string stem = cat(folder, '/', problem.line);
  for (const auto& [suffix, text] : {std::pair(".before.ssa", problem.before), std::pair(".after.ssa", problem.after),
                                     std::pair(".ll", problem.llvm)}) {
    if (Result<> written = write_file_atomically(stem + suffix, text); !written) return written;
  }
  const Result<Exit> ours =
      time_process({request.tool, "check", stem + ".before.ssa", stem + ".after.ssa", "--float=exact"});
  if (!ours) return std::unexpected(ours.error());
  if (ours->exited_with(2)) return fail(ours->output);
  const bool is_decided = ours->succeeded() || ours->exited_with(1);
  tally.seconds[0].push_back(ours->seconds);
  tally.decided[0] += is_decided ? 1 : 0;
  if (!find_program("alive-tv")) return {};
  const Result<Exit> alive =
      time_process({"alive-tv", "--disable-undef-input", "--disable-poison-input", stem + ".ll"});
  const Result<std::string_view> verdict = alive.and_then(verdict_of_alive);
  if (!verdict) return std::unexpected(verdict.error());
  tally.seconds[1].push_back(alive->seconds);
  if (*verdict == "timeout") return {};
  ++tally.decided[1];
  if (!is_decided || ours->seconds > alive->seconds) tally.slower.push_back(cat(problem.line));
  if (is_decided && ours->succeeded() != (*verdict == "correct")) tally.disputed.push_back(cat(problem.line));
  return {};
}

}  // namespace

Result<report::Table> mesa(const Request& request) {
  if (request.rules.empty() || request.keep.empty())
    return fail("it needs --rules FILE, and --keep DIR for the problems");
  const Result<std::string> text = read_text_file(request.rules);
  if (!text) return std::unexpected(text.error());
  if (const Result<> made = make_directories(request.keep); !made) return std::unexpected(made.error());
  std::array<Tally, 2> tallies;
  for (const MesaProblem& problem : read_mesa_rules(*text)) {
    if (const Result<> done = compare_on(problem, request, request.keep, tallies[problem.has_floats]); !done)
      return std::unexpected(done.error());
  }
  report::Table table = {{"rules", "count", "Lockstep decides", "median", "Alive2 decides", "median", "mean ratio",
                          "slower at lines", "disputed"}};
  for (const bool has_floats : {false, true}) {
    const Tally& tally = tallies[has_floats];
    const auto& [ours, theirs] = tally.seconds;
    if (ours.empty()) continue;
    table.push_back(
        {has_floats ? "float" : "integer", cat(ours.size()), cat(tally.decided[0]), duration(percentile(ours, 50))});
    if (theirs.empty()) continue;
    double log_sum = 0;
    for (size_t i = 0; i < ours.size(); ++i) log_sum += std::log(theirs[i] / ours[i]);
    table.back().insert(table.back().end(), {cat(tally.decided[1]), duration(percentile(theirs, 50)),
                                             fixed(std::exp(log_sum / static_cast<double>(ours.size())), 1),
                                             join(tally.slower, " "), join(tally.disputed, " ")});
  }
  return table;
}

Result<report::Table> peer(const Request& request) {
  const Result<std::vector<Problem>> problems = read_problems();
  if (!problems) return std::unexpected(problems.error());
  const bool has_alive = find_program("alive-tv").has_value();
  report::Table table = {{"problem", "Lockstep", "time", has_alive ? "Alive2" : "(no alive-tv on PATH)"}};
  if (has_alive) table[0].insert(table[0].end(), {"time", "ratio"});
  double log_sum = 0;
  for (const Problem& problem : *problems) {
    const Result<Exit> lockstep =
        time_process({request.tool, "check", problem.file(".before.ssa"), problem.file(".after.ssa"), "--float=exact"});
    if (!lockstep) return std::unexpected(lockstep.error());
    if (!lockstep->output.starts_with(problem.expected))
      return fail(cat(problem.name, " should be ", problem.expected, ", but: ", lockstep->output));
    table.push_back({problem.name, problem.expected, duration(lockstep->seconds)});
    if (!has_alive) continue;
    const Result<Exit> alive = time_process({"alive-tv", "--disable-undef-input", "--disable-poison-input",
                                             "--src-unroll=8", "--tgt-unroll=8", problem.file(".ll")});
    const Result<std::string_view> verdict = alive.and_then(verdict_of_alive);
    if (!verdict) return std::unexpected(verdict.error());
    const double seconds = *verdict == "timeout" ? kAliveQuerySeconds : alive->seconds;
    log_sum += std::log(seconds / lockstep->seconds);
    table.back().insert(table.back().end(),
                        {std::string(*verdict), duration(seconds), fixed(seconds / lockstep->seconds, 1)});
  }
  if (has_alive)
    table.push_back(
        {"geometric mean", "", "", "", "", fixed(std::exp(log_sum / static_cast<double>(problems->size())), 0)});
  return table;
}

Result<report::Table> stages(const Request& request) {
  const Result<std::vector<Problem>> problems = read_problems();
  if (!problems) return std::unexpected(problems.error());
  report::Table table = {{"problem", "direct", "+ terms", "+ testing", "+ abstraction, induction"}};
  for (const Problem& problem : *problems) {
    const Result<Shader> before = load_shader(problem.file(".before.ssa"));
    const Result<Shader> after = load_shader(problem.file(".after.ssa"));
    if (!before || !after) return std::unexpected(before ? after.error() : before.error());
    table.push_back({problem.name});
    for (const Stages used : {Stages::kDirect, Stages::kTerms, Stages::kTesting}) {
      const double start = monotonic_seconds();
      const smt::Verdict verdict = check_with(used, *before, *after, request.timeout);
      table.back().push_back(cat(to_string(verdict), ", ", duration(monotonic_seconds() - start)));
    }
    const Result<smt::CheckResult> whole =
        smt::check(*before, *after, {.contract = Contract::float_exact(), .timeout_seconds = request.timeout});
    if (!whole) return std::unexpected(whole.error());
    table.back().push_back(cat(to_string(whole->verdict), ", ", duration(whole->seconds)));
  }
  return table;
}

}  // namespace lockstep::bench
