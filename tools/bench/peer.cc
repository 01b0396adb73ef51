// The problems of corpus/peer: beside Alive2, and with the checker's stages switched on one after another.
#include <algorithm>
#include <cmath>

#include "ir/io/io.h"
#include "smt/check.h"
#include "support/clock.h"
#include "support/files.h"
#include "support/program.h"
#include "support/strings.h"
#include "tools/bench/ablation.h"
#include "tools/bench/bench.h"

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

}  // namespace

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
