#include "fuzz/oracles/oracles.h"

#include "fuzz/oracles/equipment.h"
#include "fuzz/oracles/judge.h"
#include "fuzz/oracles/parsers.h"

namespace lockstep::fuzz {
namespace {

Verdict on_bytes(Judge& judge, std::string_view bytes) {
  judge.begin(to_string(judge.settings.mode));
  const Parsed parsed = judge_parser(judge.settings.mode, bytes);
  if (parsed.accepted) {
    judge.tally.add(kInputsRow, Count::kChanged);
    judge.count(Count::kChanged);
  }
  return parsed.failure.transform([&](const Failure& found) { return judge.blamed(found); });
}

}  // namespace

std::optional<Failure> judge(std::string_view bytes, const Settings& settings, Tally& tally, Coverage& coverage,
                             const StageObserver& on_stage, Equipment* equipment) {
  Equipment own;
  Judge judge{settings, tally, coverage, on_stage, equipment != nullptr ? *equipment : own};
  tally.add(kInputsRow, Count::kRuns);
  if (takes_bytes(settings.mode)) return on_bytes(judge, bytes);
  const Result<Case> input = parse_case(bytes);
  if (!input || (input->program && !is_outside(settings.mode))) return std::nullopt;
  tally.add(kInputsRow, Count::kChanged);
  judge.seed = input->seed;
  if (runs_passes(settings.mode)) return on_passes(judge, *input);
  judge.begin(to_string(settings.mode));
  if (settings.mode == Mode::kMutants) return on_mutants(judge, *input);
  return settings.mode == Mode::kChecker ? on_twins(judge, *input) : on_module(judge, *input);
}

}  // namespace lockstep::fuzz
