// The oracles for the checker's own soundness: it must agree with the interpreter.
#include "fuzz/oracles/judge.h"
#include "ir/text/text.h"
#include "smt/self_test.h"
#include "support/random.h"
#include "support/strings.h"

namespace lockstep::fuzz {

Verdict on_twins(Judge& judge, const Case& input) {
  constexpr std::array kContracts = {Contract::float_exact(),     Contract::float_shader(),
                                     Contract::float_shader(),    Contract{},
                                     Contract{.algebraic = true}, Contract{.precision = true}};
  if (const auto disagreement = judge.one_in(4, 8) ? smt::find_opcode_disagreement(judge.seed) : std::nullopt) {
    return judge.failure("opcode", "checker", *disagreement);
  }
  if (!input.twin) return std::nullopt;
  const Pair pair{input.shader, *input.twin, kContracts[judge.seed % kContracts.size()], input.target};
  std::optional<Counterexample> found = judge.search(pair, true);
  if (found) judge.count(Count::kChanged);
  // Where the interpreter sees no difference, a proof is probably right, and so tests less.
  if (!found && !judge.one_in(4, 6)) return std::nullopt;
  const Result<smt::CheckResult> result = judge.check(pair, mix(judge.seed, 7) % 8 != 0);
  if (!result) return std::nullopt;
  if (found && result->verdict == smt::Verdict::kProved) {
    Failure proof = judge.difference("false-proof", "interpreter", pair, std::move(*found));
    proof.details += cat("\nbut the checker's stage '", result->stage, "' says: proved, ", result->reason);
    return proof;
  }
  if (result->verdict != smt::Verdict::kRefuted) return std::nullopt;
  CompareOptions options = pair.compare_options();
  options.fuel = 10'000'000;
  const bool replays =
      !result->has_run() || compare(pair.before, pair.after, result->counterexample->inputs, options).outcome ==
                                Comparison::Outcome::kDifferent;
  if (replays && print_shader(pair.before) != print_shader(pair.after)) return std::nullopt;
  return judge.difference("false-refutation", "interpreter", pair, *result->counterexample);
}

}  // namespace lockstep::fuzz
