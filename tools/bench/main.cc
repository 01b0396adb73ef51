#include <algorithm>
#include <array>
#include <cstdio>

#include "app/cli/check_flags.h"
#include "app/cli/parser.h"
#include "support/strings.h"
#include "tools/bench/bench.h"

namespace lockstep::bench {
namespace {

struct Section {
  std::string_view name;
  Result<report::Table> (*measure)(const Request&);
};

constexpr auto kSections = std::to_array<Section>({{"throughput", throughput},
                                                   {"proofs", proofs},
                                                   {"peer", peer},
                                                   {"mesa", mesa},
                                                   {"stages", stages},
                                                   {"audit", audit},
                                                   {"scaling", scaling},
                                                   {"mutants", mutants}});

Result<> run(std::span<const std::string> arguments) {
  Request request{.shaders = "corpus/shaders"};
  std::vector<std::string> chosen;
  cli::Options options;
  options.texts("--only", "SECTION", chosen, "throughput, proofs, peer, mesa, stages, audit, scaling or mutants");
  options.text("--shaders", "DIR", request.shaders, "The SPIR-V or GLSL shaders of the audit and of the mutants");
  options.text("--rules", "FILE", request.rules, "Mesa's nir_opt_algebraic.py, for the section mesa");
  options.text("--pass", "PASS,...", request.passes, "The passes to prove and to scale");
  options.integer("--count", request.count, "How many changed shaders to prove for each pass, or how many mutants");
  options.integer("--largest", request.largest, "How many of the shaders get mutants");
  options.integer("--seed", request.seed, "Picks the mutants");
  cli::declare_pins(options, request.pins);
  options.duration("--timeout", request.timeout, "The limit for each proof");
  options.text("--keep", "DIR", request.keep, "Write here the pairs that are not proved, and those that are scaled");
  options.duration("--time", request.seconds, "How long each fuzzing engine runs");
  options.text("--tool", "PATH", request.tool, "The lockstep program; tools/benchmark sets it");
  if (std::ranges::contains(arguments, "--help")) {
    std::puts(cli::describe(options, "tools/benchmark", "Measures Lockstep's speed").c_str());
    return {};
  }
  if (const auto parsed = cli::parse_arguments(options, arguments); !parsed) return std::unexpected(parsed.error());
  std::vector<std::string_view> names;
  for (const Section& section : kSections) names.push_back(section.name);
  for (const std::string& name : chosen) {
    if (!std::ranges::contains(names, name)) return fail(cat("unknown section '", name, "'", suggestion(name, names)));
  }
  for (const Section& section : kSections) {
    if (!chosen.empty() && !std::ranges::contains(chosen, section.name)) continue;
    if (chosen.empty() && section.name == "mesa" && request.rules.empty()) continue;
    const Result<report::Table> table = section.measure(request);
    if (!table) return fail(cat(section.name, ": ", table.error().message));
    std::puts(cat(section.name, '\n', report::to_text(*table)).c_str());
    std::fflush(stdout);
  }
  return {};
}

}  // namespace

double percentile(std::vector<double> values, size_t percent) {
  std::ranges::sort(values);
  return values[(values.size() - 1) * percent / 100];
}

std::string duration(double seconds) {
  if (seconds >= 1) return fixed(seconds, 1) + " s";
  return fixed(1000 * seconds, seconds < 0.001 ? 2 : seconds < 0.01 ? 1 : 0) + " ms";
}

}  // namespace lockstep::bench

int main(int argc, char** argv) {
  const lockstep::Result<> done = lockstep::bench::run(std::vector<std::string>(argv + 1, argv + argc));
  if (!done) std::fprintf(stderr, "benchmark: %s\n", done.error().message.c_str());
  return done ? 0 : 2;
}
