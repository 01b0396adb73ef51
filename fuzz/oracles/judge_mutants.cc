// The oracles for what the checker makes of SPIR-V itself: the grammar's table, the interpreter, and a driver.
#include <algorithm>

#include "fuzz/driver/unchanged.h"
#include "fuzz/generator/module_mutation.h"
#include "fuzz/oracles/judge.h"
#include "ir/spirv/import.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

bool uses_any(const Shader& shader, std::span<const std::string> names) {
  return std::ranges::any_of(shader.entry().instructions(), [&](const Instr* instr) {
    // An outgoing payload is the shader's own until it is handed over.
    const bool is_own = instr->variable != nullptr && instr->variable->storage == Storage::kPayload &&
                        !instr->variable->is_incoming_payload() && !instr->is(OpClass::kPipeline);
    return instr->variable != nullptr && instr->op != Op::kArrayLength && !is_own &&
           std::ranges::contains(names, instr->variable->name);
  });
}

// Why the proof of this pair is false, and what says so.
std::optional<std::pair<std::string, std::string>> disprove(const Judge& judge, const ModulePair& modules,
                                                            const Pair& pair) {
  if (modules.is_significant || uses_any(pair.after, modules.significant_if_used))
    return std::pair("grammar", "the grammar's table calls that significant");

  constexpr int kTrials = 12;
  CompareOptions options = pair.compare_options();
  for (const int taken : {0, +kTakesNarrowing, +kTakesRewrites, +kTakesFlushing, +kTakesSpecials}) {
    options.taken = taken;
    if (const auto found = search_difference(pair.before, pair.after, options, judge.seed, 0, kTrials).found)
      return std::pair("interpreter", found->summary);
  }

  if (pair.before.stage != Stage::kCompute || !judge.one_in(2, 9)) return std::nullopt;
  const Result<std::string> difference =
      device::Device::open(device::kUnchangedSubgroupSize).and_then([&](const auto& opened) {
        return device::difference_on_device(*opened, pair.before, modules.before, modules.after, options.narrowing,
                                            judge.seed);
      });
  if (difference) judge.count(Count::kCompared);
  return difference.value_or("").empty() ? std::nullopt
                                         : std::optional(std::pair<std::string, std::string>("device", *difference));
}

}  // namespace

Verdict on_mutants(Judge& judge, const Case& input) {
  Random random(input.seed);
  const std::optional<ModulePair> modules =
      module_of(input)
          .transform([&](const spirv::Words& words) { return mutate_module(words, random); })
          .value_or(std::nullopt);
  if (!modules) return std::nullopt;
  judge.count(Count::kChanged);
  const Result<Shader> before = spirv::import_module(modules->before);
  const Result<Shader> after = spirv::import_module(modules->after);
  if (!before || !after) {
    judge.count(Count::kUnsupported);
    return std::nullopt;
  }

  const Pair pair{*before, *after, Contract::float_shader(), {}};
  const Result<smt::CheckResult> result = judge.check(pair, true);
  if (!result || result->verdict != smt::Verdict::kProved) return std::nullopt;
  const auto reason = disprove(judge, *modules, pair);
  if (!reason) return std::nullopt;
  Failure failure =
      judge.failure("false-proof", reason->first, cat(modules->change, ", and that is proved; but ", reason->second));
  failure.before = spirv::disassemble(modules->before).value_or("");
  failure.after = spirv::disassemble(modules->after).value_or("");
  return failure;
}

}  // namespace lockstep::fuzz
