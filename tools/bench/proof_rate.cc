// How many of the generated shaders that a pass changed does the checker prove?
//
//   proof_rate [PASS,... [COUNT [FIRST_SEED [TIMEOUT [DIRECTORY]]]]]
//
// "all" names every pass. Options and targets vary as in fuzzing. Each pair that is not proved is listed, and is
// written to DIRECTORY as PASS-SEED.before.ssa and .after.ssa.
#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "fuzz/propose.h"
#include "ir/support/files.h"
#include "ir/support/text.h"
#include "ir/text/text.h"
#include "passes/registry.h"
#include "smt/check.h"

namespace lockstep {
namespace {

struct Request {
  size_t count;
  uint64_t first_seed;
  double timeout;
  std::string directory;
};

void print(const std::string& line) {
  std::puts(line.c_str());
  std::fflush(stdout);
}

Result<smt::CheckResult> check_and_list(const fuzz::Case& input, const Shader& after, const passes::Step& step,
                                        uint64_t seed, const Request& request) {
  const Target target = step.target(input.target);
  Result<smt::CheckResult> result = smt::check(
      input.shader, after, {.contract = step.pass->contract, .target = target, .timeout_seconds = request.timeout});
  if (!result || result->verdict == smt::Verdict::kProved) return result;
  const std::string name = cat(step.pass->name, '-', seed);
  print(cat("  ", name, " (", input.shader.instruction_count(), " instructions, ", fixed(result->seconds, 2), " s) ",
            to_string(result->verdict), ": ", result->reason));
  if (request.directory.empty()) return result;
  const std::string path = cat(request.directory, '/', name);
  return write_file_atomically(path + ".before.ssa", print_case(input))
      .and_then([&] { return write_file_atomically(path + ".after.ssa", print_shader(after)); })
      .and_then([&] { return result; });
}

Result<> measure(const passes::Pass& pass, const Request& request) {
  constexpr uint64_t kTriesPerChange = 200;
  std::array<size_t, 5> verdicts{};
  std::vector<double> seconds;
  uint64_t tries = 0;
  for (; seconds.size() < request.count && tries < kTriesPerChange * request.count; ++tries) {
    Random random(request.first_seed + tries);
    const fuzz::Case input = fuzz::fresh_case({.passes = {&pass}}, random);
    const passes::Step step = passes::parse_steps(input.passes).value().front();
    Shader after = input.shader.clone();
    if (!passes::run_pass(after, step, input.target)) continue;
    const Result<smt::CheckResult> result = check_and_list(input, after, step, request.first_seed + tries, request);
    if (!result) return std::unexpected(result.error());
    ++verdicts[static_cast<size_t>(result->verdict)];
    seconds.push_back(result->seconds);
  }
  if (seconds.empty()) return fail(cat(pass.name, " changed no shader"));
  std::string line = cat(pass.name, ": changed ", seconds.size(), " of ", tries);
  for (size_t i = 0; i < verdicts.size(); ++i)
    line += cat(", ", to_string(static_cast<smt::Verdict>(i)), ' ', verdicts[i]);
  std::ranges::sort(seconds);
  const auto milliseconds = [&](size_t percentile) {
    return fixed(1000 * seconds[(seconds.size() - 1) * percentile / 100], 1);
  };
  print(cat(line, "; ", fixed(100.0 * static_cast<double>(verdicts[0]) / static_cast<double>(seconds.size()), 2),
            "% proved; median ", milliseconds(50), " ms, 99th percentile ", milliseconds(99), " ms, longest ",
            milliseconds(100), " ms"));
  return {};
}

}  // namespace
}  // namespace lockstep

int main(int argc, char** argv) {
  using namespace lockstep;
  const auto argument = [&](int index, const char* otherwise) { return index < argc ? argv[index] : otherwise; };
  const Request request{std::strtoull(argument(2, "1000"), nullptr, 10), std::strtoull(argument(3, "0"), nullptr, 10),
                        std::strtod(argument(4, "10"), nullptr), argument(5, "")};
  const std::string_view names = argument(1, "all");
  const Result<> done = fuzz::select_passes(names == "all" ? "" : names).and_then([&](const auto& chosen) {
    Result<> each;
    for (const passes::Pass* pass : chosen) each = each.and_then([&] { return measure(*pass, request); });
    return each;
  });
  if (!done) std::fprintf(stderr, "%s\n", done.error().message.c_str());
  return done ? 0 : 2;
}
