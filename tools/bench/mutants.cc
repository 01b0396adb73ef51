// How many wrong shaders get away: real ones are optimised, given one flaw, and checked against their originals.
#include <algorithm>
#include <map>

#include "app/audit/shaders.h"
#include "fuzz/compiler/compiler.h"
#include "ir/interp/compare/guided.h"
#include "ir/io/io.h"
#include "ir/semantics/specialise.h"
#include "ir/spirv/import.h"
#include "ir/text/text.h"
#include "smt/check.h"
#include "smt/precision.h"
#include "support/directories.h"
#include "support/files.h"
#include "support/strings.h"
#include "tools/bench/bench.h"
#include "tools/bench/flaws.h"

namespace lockstep::bench {
namespace {

struct Sample {
  std::string name;
  Shader original;
  Shader optimised;
};

// Some kernels divide by zero, or never end, unless their constants are specialised. Any mutant of those is proved.
bool is_defined_somewhere(const Shader& shader) {
  const Result<smt::CheckResult> result = smt::check(shader, shader, {});
  return result && !result->vacuous;
}

// The largest of a folder's shaders that import, by the size of their modules.
Result<std::vector<Sample>> largest_shaders(const Request& request) {
  const Result<Compiler> compiler =
      Compiler::parse("spirv-opt -O {in} -o {out}", Compiler::Syntax::kWords, Compiler::kDefaultSeconds);
  const auto files = compiler.and_then([&](const Compiler&) { return audit::find_shaders({&request.shaders, 1}, {}); });
  if (!files) return std::unexpected(files.error());
  std::vector<std::pair<std::string, spirv::Words>> modules;
  for (const audit::ShaderFile& file : *files) {
    if (Result<spirv::Words> words = load_spirv(file.path)) modules.emplace_back(file.name, std::move(*words));
  }
  std::ranges::stable_sort(modules, std::greater(), [](const auto& each) { return each.second.size(); });

  std::vector<Sample> samples;
  for (const auto& [name, words] : modules) {
    if (samples.size() == request.largest) break;
    spirv::ImportOptions options{name};
    std::vector<Assumptions::Pin> pins = request.pins;
    Result<Shader> original = spirv::import_module(words, options);
    if (original) options.specialisation = specialise(*original, pins);
    if (!options.specialisation.empty()) original = spirv::import_module(words, options);
    Result<Shader> optimised = original.and_then([&](const Shader&) { return compiler->compile(words); })
                                   .and_then([&](const Compilation& done) {
                                     return done.output.empty() ? fail("") : spirv::import_module(done.output, options);
                                   });
    if (optimised && is_defined_somewhere(*original))
      samples.emplace_back(name, std::move(*original), std::move(*optimised));
  }
  if (samples.empty()) return fail(request.shaders + ": no shader there can be imported");
  return samples;
}

// A proof is held against a search that the checker had no part in, with its own seed, and far more runs.
bool survives_search(const Shader& before, const Shader& after) {
  constexpr uint64_t kEffort = 60'000'000;
  const CompareOptions options{.contract = Contract::float_shader(), .narrowing = smt::permitted_narrowing(before)};
  return !GuidedSearch(before, after, options, 1).run(kEffort);
}

struct Row {
  size_t mutants = 0;
  size_t proved = 0;
  size_t disputed = 0;
  std::vector<double> refutations;
};

}  // namespace

Result<report::Table> mutants(const Request& request) {
  const Result<std::vector<Sample>> samples = largest_shaders(request);
  if (!samples) return std::unexpected(samples.error());
  const smt::CheckOptions options{.timeout_seconds = request.timeout};
  std::map<std::string_view, Row> rows;
  for (size_t i = 0; i < request.count; ++i) {
    const Sample& sample = (*samples)[i % samples->size()];
    Random random(mix(request.seed, i));
    const std::optional<Flaw> flaw = add_flaw(sample.optimised, random);
    if (!flaw) continue;
    const Result<smt::CheckResult> result = smt::check(sample.original, flaw->shader, options);
    if (!result) return fail(cat(sample.name, ": ", result.error().message));
    const bool is_refuted = result->verdict == smt::Verdict::kRefuted;
    const bool is_proved = result->verdict == smt::Verdict::kProved;
    const bool is_disputed = is_proved && !survives_search(sample.original, flaw->shader);
    for (Row* row : {&rows[flaw->kind], &rows["all"]}) {
      ++row->mutants;
      row->proved += is_proved ? 1 : 0;
      row->disputed += is_disputed ? 1 : 0;
      if (is_refuted) row->refutations.push_back(result->seconds);
    }
    if (is_refuted || request.keep.empty()) continue;

    const std::string stem = cat(request.keep, '/', to_string(result->verdict), '_', request.seed, '_', i);
    const std::string note = cat("; ", sample.name, ": ", flaw->kind, " of `", flaw->place, "`\n; ", result->reason,
                                 "\n; ", result->where ? result->where->evidence : "", '\n');
    const Result<> kept =
        make_directories(request.keep)
            .and_then([&] { return write_file_atomically(stem + ".before.ssa", print_shader(sample.original)); })
            .and_then([&] { return write_file_atomically(stem + ".after.ssa", note + print_shader(flaw->shader)); });
    if (!kept) return std::unexpected(kept.error());
  }

  report::Table table = {
      {"flaw", "mutants", "refuted", "proved", "of those, told apart", "decided", "median refutation"}};
  for (const auto& [kind, row] : rows) {
    const double decided =
        100.0 * static_cast<double>(row.refutations.size() + row.proved) / static_cast<double>(row.mutants);
    table.push_back({std::string(kind), cat(row.mutants), cat(row.refutations.size()), cat(row.proved),
                     cat(row.disputed), fixed(decided, 1) + "%",
                     row.refutations.empty() ? "" : duration(percentile(row.refutations, 50))});
  }
  return table;
}

}  // namespace lockstep::bench
