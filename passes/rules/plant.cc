#include "passes/rules/plant.h"

#include <array>
#include <limits>

#include "passes/rules/emit.h"
#include "passes/rules/rule_set.h"

namespace lockstep::rules {
namespace {

constexpr int kAttempts = 200;
constexpr uint32_t kNearMissPercent = 15;

uint64_t random_constant(Type type, Random& random) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  constexpr std::array kReals = {0.0, -0.0, 0.25, 0.5, 1.0, -1.0, 2.0, 3.0, -2.5, 0.1, 1024.0, kInfinity, -kInfinity};
  if (type.is_float()) return from_double(random.pick(kReals), type.bits);
  const uint64_t power = uint64_t{1} << random.below(type.bits);
  const std::array<uint64_t, 6> choices = {random.below(8), random.below(70), power, power - 1, -power, random.next()};
  return random.pick(choices) & low_bits(type.bits);
}

// A condition can be decided only if its variables are constants.
std::vector<bool> constant_variables(const Rule& rule) {
  std::vector<bool> is_constant;
  for (const RuleVariable& variable : rule.variables) is_constant.push_back(variable.is_constant);
  for (size_t i = rule.right + 1; i < rule.nodes.size(); ++i) {
    const int variable = rule.nodes[i].variable;
    if (variable >= 0 && !rule.variables[variable].is_uniform) is_constant[variable] = true;
  }
  return is_constant;
}

Instr* write(Builder& builder, const Rule& rule, const Typing& typing, Random& random, const ValueSource& pick,
             bool meet_conditions, uint16_t float_flags) {
  const std::vector<bool> is_constant = constant_variables(rule);
  std::vector<Operand> values(rule.variables.size());
  const Instance instance = {rule, typing, values};
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    for (size_t i = 0; i < values.size(); ++i) {
      const Type type = typing[rule.variables[i].node];
      if (is_constant[i]) {
        values[i] = builder.integer(type, random_constant(type, random));
      } else if (attempt == 0) {
        values[i] = pick(type, rule.variables[i].is_uniform);
      }
    }
    if (!meet_conditions || conditions_hold(instance)) return emit(builder, instance, rule.left, float_flags).def;
  }
  return nullptr;
}

}  // namespace

Instr* plant(Builder& builder, const Rule& rule, const Typing& typing, Random& random, const ValueSource& pick) {
  return write(builder, rule, typing, random, pick, true, 0);
}

Instr* plant(Builder& builder, Random& random, const ValueSource& pick) {
  constexpr std::array<uint16_t, 4> kControls = {0, kExact, kPreserve, kExact | kPreserve};
  const std::span<const Rule> rules = shipped_rules().rules();
  const Rule& rule = rules[random.below(rules.size())];
  const Typing& typing = random.pick(rule.typings);
  const bool misses = random.chance(kNearMissPercent);
  const uint16_t flags = rule.algebraic && !misses ? 0 : random.pick(kControls);
  Instr* root = misses ? nullptr : write(builder, rule, typing, random, pick, true, flags);
  return root != nullptr ? root : write(builder, rule, typing, random, pick, false, flags);
}

}  // namespace lockstep::rules
