// How many of the generated shaders that a pass changed does the checker prove, and how soon?
#include <algorithm>
#include <array>

#include "fuzz/settings.h"
#include "ir/text/text.h"
#include "smt/check.h"
#include "support/directories.h"
#include "support/files.h"
#include "support/strings.h"
#include "tools/bench/bench.h"
#include "tools/bench/samples.h"

namespace lockstep::bench {
namespace {

struct Totals {
  std::array<size_t, 5> verdicts{};
  std::vector<double> seconds;

  void add(const smt::CheckResult& result) {
    ++verdicts[static_cast<size_t>(result.verdict)];
    seconds.push_back(result.seconds);
  }

  std::vector<std::string> row(std::string_view name) const {
    const auto share = [&](size_t count) {
      return fixed(100 * static_cast<double>(count) / static_cast<double>(seconds.size()), 2) + '%';
    };
    return {std::string(name),
            cat(seconds.size()),
            share(verdicts[static_cast<size_t>(smt::Verdict::kProved)]),
            cat(verdicts[static_cast<size_t>(smt::Verdict::kRefuted)]),
            duration(percentile(seconds, 50)),
            duration(percentile(seconds, 99))};
  }
};

Result<> keep(const Sample& sample, const std::string& directory, const std::string& name) {
  const std::string path = cat(directory, '/', name);
  return make_directories(directory)
      .and_then([&] { return write_file_atomically(path + ".before.ssa", print_case(sample.input)); })
      .and_then([&] { return write_file_atomically(path + ".after.ssa", print_shader(sample.after)); });
}

Result<Totals> measure(const passes::Pass& pass, const Request& request, Totals& all) {
  constexpr uint64_t kTriesPerChange = 200;
  Totals totals;
  for (uint64_t seed = 0; totals.seconds.size() < request.count && seed < kTriesPerChange * request.count; ++seed) {
    const Sample sample = make_sample(pass, seed);
    if (!sample.changed) continue;
    const Result<smt::CheckResult> result = smt::check(sample.input.shader, sample.after,
                                                       {.contract = pass.contract,
                                                        .target = sample.step.target(sample.input.target),
                                                        .timeout_seconds = request.timeout});
    if (!result) return std::unexpected(result.error());
    totals.add(*result);
    all.add(*result);
    if (result->verdict == smt::Verdict::kProved || request.keep.empty()) continue;
    if (const Result<> kept = keep(sample, request.keep, cat(pass.name, '-', seed)); !kept)
      return std::unexpected(kept.error());
  }
  if (totals.seconds.empty()) return fail(cat(pass.name, " changed no shader"));
  return totals;
}

}  // namespace

Result<report::Table> proofs(const Request& request) {
  const auto chosen = fuzz::select_passes(request.passes);
  if (!chosen) return std::unexpected(chosen.error());
  report::Table table = {{"pass", "changes", "proved", "refuted", "median", "99%"}};
  Totals all;
  for (const passes::Pass* pass : *chosen) {
    const Result<Totals> totals = measure(*pass, request, all);
    if (!totals) return std::unexpected(totals.error());
    table.push_back(totals->row(pass->name));
  }
  table.push_back(all.row("all"));
  return table;
}

}  // namespace lockstep::bench
