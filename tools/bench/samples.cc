#include "tools/bench/samples.h"

#include "fuzz/generator/propose.h"
#include "ir/interp/compare/compare.h"
#include "ir/validate/validate.h"
#include "passes/registry.h"
#include "smt/precision.h"
#include "support/clock.h"
#include "support/strings.h"

namespace lockstep::bench {

Sample make_sample(const passes::Pass& pass, uint64_t seed) {
  Random random(seed);
  fuzz::Case input = fuzz::fresh_case({.passes = {&pass}}, random);
  const passes::Step step = passes::parse_steps(input.passes).value().front();
  Shader after = input.shader.clone();
  const bool changed = passes::run_pass(after, step, input.target);
  return {std::move(input), step, std::move(after), changed};
}

Result<Round> run_bare_loop(double seconds) {
  Round round;
  const double start = monotonic_seconds();
  for (uint64_t seed = 0; round.seconds < seconds; ++seed) {
    const passes::Pass& pass = passes::all_passes()[seed % passes::all_passes().size()];
    const Sample sample = make_sample(pass, seed);
    const Shader& before = sample.input.shader;
    if (const Result<> valid = validate(sample.after); !valid) return std::unexpected(valid.error());
    const CompareOptions options{
        .contract = pass.contract,
        .target = sample.step.target(sample.input.target),
        .narrowing = pass.contract.precision ? smt::permitted_narrowing(before) : NarrowingMap()};
    const Comparison result = compare(before, sample.after, {.fill = Fill::kMixed, .seed = seed}, options);
    if (result.outcome == Comparison::Outcome::kDifferent)
      return fail(cat(pass.name, " is wrong on seed ", seed, ": ", result.counterexample.summary));
    ++round.shaders;
    round.instructions += static_cast<double>(before.instruction_count());
    round.seconds = monotonic_seconds() - start;
  }
  return round;
}

}  // namespace lockstep::bench
