#include "fuzz/oracles/analyses.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_map>
#include <utility>
#include <vector>

#include "ir/analysis/cfg.h"
#include "ir/analysis/divergence.h"
#include "ir/analysis/precision.h"
#include "ir/builder.h"
#include "ir/interp/compare/trials.h"
#include "ir/interp/machine/machine.h"
#include "ir/text/text.h"
#include "smt/precision.h"
#include "support/random.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

constexpr uint64_t kFuel = 4000;
constexpr int kLanes = 8;
constexpr int kDominatorsAsked = 6;

std::string quoted(const Instr& instr) { return cat('`', print_instruction(instr), '`'); }

std::vector<const Instr*> params_and_instructions(const Function& function) {
  std::vector<const Instr*> all(std::from_range, function.params());
  all.append_range(function.instructions());
  return all;
}

Instr* first_after_phis(Instr* instr) {
  while (instr->is_phi()) instr = instr->next();
  return instr;
}

// A move that reads `value` just before `at`, so that the interpreter shows it in the lanes that are there together.
struct Probe {
  Instr* value;
  Instr* at;
};

// Lanes that compute a value together hold the same from then on, and meet others only where they leave a loop. So a
// value is asked about where it is made, and after each loop around it.
std::vector<Probe> choose_probes(const Function& function, const Relation& is_uniform) {
  const Cfg cfg(function);
  std::vector<Probe> probes;
  for (Instr* value : function.instructions()) {
    if (value->type.is_void()) continue;
    const auto ask_after = [&](const Instr* instr) {
      Instr* at = first_after_phis(instr->next());
      if (cfg.dominates(value, at) && is_uniform(value, at)) probes.push_back({value, at});
    };
    ask_after(value);
    for (const Instr* around = value->parent(); around != nullptr; around = around->parent()) {
      if (around->op == Op::kLoop) ask_after(around);
    }
  }
  return probes;
}

struct ProbeReader : interp::Observer {
  std::unordered_map<const Instr*, Probe> probes;  // By its move.
  const Probe* failed = nullptr;
  // Lanes hold NaNs with other bits, as after a scan of minima. They may as well hold the same, so the run shows
  // nothing.
  bool is_moot = false;

  void on_value(interp::LaneDomain& domain, const Instr& instr, std::span<const Operand> /*sources*/,
                const Words& value) override {
    const auto probe = instr.op == Op::kMov && failed == nullptr && !is_moot ? probes.find(&instr) : probes.end();
    if (probe == probes.end()) return;
    const auto is_nan = [&](uint64_t bits) {
      return instr.type.is_float() && std::isnan(to_double(bits, instr.type.bits));
    };
    for (int c = 0; c < instr.type.components; ++c) {
      const interp::Lanes defined = domain.active & ~domain.undefined(value[c]);
      const uint64_t* bits = domain.bits(value[c]);
      for (const int lane : interp::Each(defined)) {
        const uint64_t first = bits[interp::lowest(defined)];
        if (bits[lane] == first) continue;
        if (is_nan(first) && is_nan(bits[lane])) {
          is_moot = true;
        } else {
          failed = &probe->second;
        }
      }
    }
  }
  void on_access(const Instr& /*instr*/, const interp::Place& /*place*/, int /*lane*/, int /*component*/) override {}
};

// By id: whether some path from the start gets there without passing `avoided`.
std::vector<bool> reached_without(const Function& function, const Instr* avoided) {
  std::vector<bool> reached(function.id_bound());
  std::vector<const Instr*> pending = {function.body().first()};
  while (!pending.empty()) {
    const Instr* at = pending.back();
    pending.pop_back();
    if (at == avoided || reached[at->id()]) continue;
    reached[at->id()] = true;
    for (const Region* region : at->regions()) pending.push_back(region->first());
    if (at->op == Op::kBreak) pending.push_back(at->target()->next());
    if (at->op == Op::kContinue) pending.push_back(at->target()->regions()[0]->first());
    if (!at->is(OpClass::kConstruct) && !at->is(OpClass::kJump)) pending.push_back(at->next());
  }
  return reached;
}

std::string_view describe(Narrowing narrowing) {
  constexpr auto kWords = std::to_array<std::string_view>({"not narrowed", "narrowed", "narrowed as unsigned"});
  return kWords[static_cast<size_t>(narrowing)];
}

}  // namespace

Relation claimed_uniformity(const Function& function) {
  return [divergence = Divergence(function)](const Instr* value, const Instr* at) {
    return !divergence.is_divergent_at(value, at);
  };
}

Relation claimed_dominance(const Function& function) {
  return [cfg = Cfg(function)](const Instr* value, const Instr* at) { return cfg.dominates(value, at); };
}

NarrowingMap claimed_narrowing(const Shader& shader) {
  NarrowingMap map;
  if (!declares_relaxed_precision(shader)) return map;
  for (const auto& function : shader.functions()) {
    const PrecisionAnalysis analysis(*function);
    std::vector<Narrowing>& table = map.emplace_back(function->id_bound(), Narrowing::kNone);
    for (const Instr* instr : params_and_instructions(*function)) {
      const PrecisionClass low = analysis.narrowing_of(instr);
      if (is_low(low))
        table[instr->id()] = low == PrecisionClass::kLowSigned ? Narrowing::kSigned : Narrowing::kUnsigned;
    }
  }
  return map;
}

std::string find_false_uniformity(const Shader& shader, const Analysis& is_uniform, uint64_t seed) {
  const Shader probed = shader.clone();
  ProbeReader reader;
  for (const auto& function : probed.functions()) {
    if (!function->has_body()) continue;
    for (const Probe& probe : choose_probes(*function, is_uniform(*function)))
      reader.probes.emplace(Builder::before(probe.at).mov(probe.value), probe);
  }
  if (reader.probes.empty()) return "";
  interp::Survey survey;
  survey.add(probed, false);
  survey.sees_lanes = true;
  const CompareOptions options{.max_subgroup_size = kLanes};
  const interp::Interface interface(probed, nullptr);
  interp::World world(interface, options.assumptions, probed.vulkan_rules);
  interp::Machine machine(probed, world, options.target);
  // The first has all lanes and small numbers, with which branches go both ways.
  for (const int trial : {0, 1 + static_cast<int>(seed % 11)}) {
    const Inputs inputs = interp::trial_inputs(probed, survey, options, seed, trial);
    world.reset(inputs);
    reader.is_moot = false;
    machine.run({.fuel = kFuel, .observer = &reader});
    if (reader.failed == nullptr) continue;
    // So that the values have the numbers that they have in the input.
    for (const auto& [move, probe] : reader.probes) probe.at->region()->function().erase(probe.at->prev());
    return cat(quoted(*reader.failed->value), " is said to be uniform at ", quoted(*reader.failed->at),
               ", but lanes differ in it");
  }
  return "";
}

std::string find_wrong_dominance(const Shader& shader, const Analysis& dominates, uint64_t seed) {
  Random random(seed);
  for (const auto& function : shader.functions()) {
    if (!function->has_body()) continue;
    const Relation claim = dominates(*function);
    const std::vector<Instr*> all = function->instructions();
    for (int question = 0; question < kDominatorsAsked; ++question) {
      const size_t first = random.below(all.size());
      const std::vector<bool> reached = reached_without(*function, all[first]);
      for (size_t second = 0; second < all.size(); ++second) {
        const bool holds = first < second && !reached[all[second]->id()];
        if (claim(all[first], all[second]) != holds)
          return cat(quoted(*all[first]), holds ? " dominates " : " does not dominate ", quoted(*all[second]),
                     ", but the analysis says otherwise");
      }
    }
  }
  return "";
}

std::string find_wrong_narrowing(const Shader& shader, const NarrowingMap& claimed) {
  const NarrowingMap permitted = smt::permitted_narrowing(shader);
  if (claimed.size() != permitted.size())
    return cat("the analysis finds ", claimed.empty() ? "nothing" : "something", " declared mediump or lowp");
  for (size_t index = 0; index < permitted.size(); ++index) {
    for (const Instr* instr : params_and_instructions(*shader.functions()[index])) {
      const Narrowing by_rule = permitted[index][instr->id()];
      const Narrowing by_analysis = claimed[index][instr->id()];
      // A store has no class, and passes/narrower.h looks at its variable instead.
      if (instr->op != Op::kStore && by_rule != by_analysis)
        return cat(quoted(*instr), " is ", describe(by_rule), " by the rule, and ", describe(by_analysis),
                   " by the analysis");
    }
  }
  return "";
}

}  // namespace lockstep::fuzz
