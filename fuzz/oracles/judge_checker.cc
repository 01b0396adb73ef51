// The oracles for the checker's own soundness: it must agree with the interpreter.
#include <array>
#include <tuple>

#include "fuzz/oracles/judge.h"
#include "ir/text/text.h"
#include "smt/self_test.h"
#include "support/random.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

Verdict on_pair(const Judge& judge, const Pair& pair) {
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

// One to three of the switches that narrow a claim, and their flags.
std::pair<Assumptions, std::string> choose_switches(uint64_t seed) {
  constexpr auto kSwitches = std::to_array<std::pair<bool Assumptions::*, std::string_view>>(
      {{&Assumptions::finite_inputs, " --assume-finite"},
       {&Assumptions::ignores_zero_sign, " --ignore-zero-sign"},
       {&Assumptions::robust_buffers, " --robust-buffers"}});
  const uint64_t chosen = 1 + (mix(seed, 11) % ((1 << kSwitches.size()) - 1));
  Assumptions assumptions;
  std::string flags;
  for (size_t i = 0; i < kSwitches.size(); ++i) {
    if ((chosen >> i & 1) == 0) continue;
    assumptions.*kSwitches[i].first = true;
    flags += kSwitches[i].second;
  }
  return {assumptions, flags};
}

}  // namespace

Verdict on_twins(Judge& judge, const Case& input) {
  constexpr std::array kContracts = {Contract::float_exact(),     Contract::float_shader(),
                                     Contract::float_shader(),    Contract{},
                                     Contract{.algebraic = true}, Contract{.precision = true}};
  if (const auto disagreement = judge.one_in(4, 8) ? smt::find_opcode_disagreement(judge.seed) : std::nullopt) {
    return judge.failure("opcode", "checker", *disagreement);
  }
  if (!input.twin) return std::nullopt;
  Pair pair{input.shader, *input.twin, kContracts[judge.seed % kContracts.size()], input.target};
  Verdict verdict = on_pair(judge, pair);
  if (verdict || !judge.one_in(3, 12)) return verdict;
  std::string flags;
  std::tie(pair.assumptions, flags) = choose_switches(judge.seed);
  verdict = on_pair(judge, pair);
  if (verdict) append(verdict->details, "\nwith", flags);
  return verdict;
}

}  // namespace lockstep::fuzz
