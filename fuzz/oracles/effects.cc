#include "fuzz/oracles/effects.h"

#include <algorithm>
#include <map>
#include <string>
#include <unordered_map>

#include "ir/interp/compare/trials.h"
#include "ir/interp/machine/machine.h"
#include "support/random.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

bool is_ordered(const Instr& instr) {
  if (instr.op == Op::kLoad || instr.op == Op::kStore) return instr.variable->is_volatile && !instr.has(kPlain);
  return (instr.is(OpClass::kMemory) && instr.info().has(kEffect)) || instr.op == Op::kBarrier ||
         instr.op == Op::kMemoryBarrier;
}

std::string describe(const Instr& effect) {
  if (effect.op == Op::kLoad || effect.op == Op::kStore)
    return cat("a volatile ", effect.info().name, " of @", effect.variable->name);
  return cat(effect.info().name, " scope=", effect.scope, " execution_scope=", effect.execution_scope,
             " pattern=", effect.pattern, effect.variable != nullptr ? cat(" of @", effect.variable->name) : "");
}

// A hash of the effects in a function, in any order, as if its calls were inlined.
class Census {
 public:
  uint64_t of(const Function& function) {
    if (const auto known = sums_.find(&function); known != sums_.end()) return known->second;
    uint64_t sum = 0;
    for (const Instr* instr : function.instructions()) {
      if (is_ordered(*instr)) sum += hash_text(describe(*instr));
      if (instr->op == Op::kCall) sum += of(*instr->callee);
    }
    return sums_[&function] = sum;
  }

 private:
  std::unordered_map<const Function*, uint64_t> sums_;
};

// Adds `step` for each scalar that such an effect reaches in a lane.
struct Counter : interp::Observer {
  std::map<std::string, int64_t> counts;
  int step = 1;

  void on_value(interp::LaneDomain& /*domain*/, const Instr& /*instr*/, std::span<const Operand> /*sources*/,
                const Words& /*value*/) override {}
  void on_access(const Instr& instr, const interp::Place& /*place*/, int /*lane*/, int /*component*/) override {
    if (is_ordered(instr)) counts[describe(instr)] += step;
  }
};

}  // namespace

std::optional<Counterexample> find_changed_effect(const Shader& before, const Shader& after,
                                                  const CompareOptions& options, uint64_t seed, int trials) {
  if (Census().of(before.entry()) == Census().of(after.entry())) return std::nullopt;
  interp::Survey survey;
  survey.add(before, true);
  const interp::Interface interface(before, &after);
  interp::World world(interface, options.assumptions, before.vulkan_rules);
  interp::Machine old_machine(before, world, options.target);
  interp::Machine new_machine(after, world, options.target);
  for (int trial = 0; trial < trials; ++trial) {
    const Inputs inputs = interp::trial_inputs(before, survey, options, seed, trial);
    world.reset(inputs);
    Counter counter;
    const interp::Outcome& was = old_machine.run({.fuel = options.fuel, .observer = &counter});
    counter.step = -1;
    const interp::Outcome& now = new_machine.run({.fuel = options.fuel, .observer = &counter});
    if (was.stop.ending != Ending::kFinished || now.stop.ending != Ending::kFinished) continue;
    if (was.barriers != now.barriers) return Counterexample{inputs, "AFTER passes other barriers than BEFORE"};
    for (const auto& [effect, lost] : counter.counts) {
      if (lost != 0) return Counterexample{inputs, cat("AFTER runs ", effect, lost > 0 ? " less" : " more", " often")};
    }
  }
  return std::nullopt;
}

}  // namespace lockstep::fuzz
