// The sections that run the `lockstep` program and read its JSON: fuzzing and auditing.
#include <nlohmann/json.hpp>

#include "support/clock.h"
#include "support/directories.h"
#include "support/files.h"
#include "support/program.h"
#include "support/shell.h"
#include "support/strings.h"
#include "tools/bench/bench.h"
#include "tools/bench/samples.h"

namespace lockstep::bench {
namespace {

Result<nlohmann::json> run_tool(const Request& request, std::vector<std::string> arguments) {
  constexpr double kDay = 86400;
  const Result<TemporaryDirectory> scratch = TemporaryDirectory::create();
  if (!scratch) return std::unexpected(scratch.error());
  arguments.insert(arguments.begin(), request.tool);
  const std::string line = cat(quote_command(arguments), " --json >", quote_word(*scratch / "out"));
  const Result<Exit> run = run_program(std::vector<std::string>{"/bin/sh", "-c", line}, kDay);
  if (!run) return std::unexpected(run.error());
  nlohmann::json json = nlohmann::json::parse(read_file(*scratch / "out").value_or(""), nullptr, false);
  if (json.is_discarded() || json.contains("error")) return fail(cat(line, ":\n", run->output));
  return json;
}

std::string rate(double count, double seconds) { return fixed(count / seconds, 0) + "/s"; }

}  // namespace

Result<report::Table> throughput(const Request& request) {
  const Result<Round> bare = run_bare_loop(request.seconds / 6);
  if (!bare) return std::unexpected(bare.error());
  report::Table table = {{"loop", "inputs", "runs of a pass"},
                         {cat("generate, run a pass, validate, compare (", fixed(bare->instructions / bare->shaders, 0),
                              " instructions on average)"),
                          rate(bare->shaders, bare->seconds), rate(bare->shaders, bare->seconds)}};
  for (const char* engine : {"random", "libfuzzer", "afl"}) {
    const Result<nlohmann::json> run =
        run_tool(request, {"fuzz", "--engine", engine, "--seed", "1", "--time", cat(request.seconds)});
    if (!run) return std::unexpected(run.error());
    double runs = 0;
    for (const nlohmann::json& pass : (*run)["passes"]) runs += pass["runs"].get<double>();
    const double seconds = (*run)["seconds"];
    table.push_back({cat("lockstep fuzz --engine ", engine), rate((*run)["inputs"], seconds), rate(runs, seconds)});
  }
  return table;
}

Result<report::Table> audit(const Request& request) {
  std::vector<double> walls;
  std::vector<double> compiling;
  std::vector<double> checking;
  std::vector<double> ratios;
  for (const char* jobs : {"1", "2"}) {
    const double start = monotonic_seconds();
    const Result<nlohmann::json> run = run_tool(
        request, {"audit", request.shaders, "--compiler", "spirv-opt -O {in} -o {out}", "--no-cache", "--jobs", jobs});
    if (!run) return std::unexpected(run.error());
    walls.push_back(monotonic_seconds() - start);
    for (const nlohmann::json& shader : (*run)["shaders"]) {
      if (walls.size() > 1 || shader["verdict"] == "unsupported" || shader["verdict"] == "unreadable") continue;
      compiling.push_back(shader["compiler_seconds"]);
      checking.push_back(shader["check_seconds"]);
      ratios.push_back(checking.back() / compiling.back());
    }
  }
  if (ratios.empty()) return fail(request.shaders + ": no shader was checked");
  const auto row = [](const char* name, const std::vector<double>& values, const auto& show) {
    return std::vector<std::string>{name, show(percentile(values, 50)), show(percentile(values, 99))};
  };
  return report::Table{
      {cat(ratios.size(), " shaders"), "median", "99%"},
      row("spirv-opt -O", compiling, duration),
      row("importing both and checking", checking, duration),
      row("checking / spirv-opt", ratios, [](double ratio) { return fixed(ratio, 2); }),
      {"whole audit, one job", duration(walls[0]), ""},
      {"whole audit, two jobs", cat(duration(walls[1]), " (", fixed(walls[0] / walls[1], 2), "x)"), ""}};
}

}  // namespace lockstep::bench
