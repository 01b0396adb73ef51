#include "app/prove/cases.h"

#include <algorithm>
#include <set>

#include "passes/rules/emit.h"

namespace lockstep::prove {
namespace {

// Whether some condition is false, whatever the other variables are, if this one has that value.
bool rules_out(const rules::Rule& rule, const rules::Typing& typing, const rules::RuleVariable& variable,
               uint64_t bits) {
  Function scratch;
  std::vector<Operand> values;
  for (const rules::RuleVariable& each : rule.variables)
    values.insert(values.end(), each.components, scratch.undef(typing[each.node]));
  values[variable.first] = scratch.constant(typing[variable.node], {bits});
  return std::ranges::any_of(rule.conditions,
                             [&](int node) { return rules::evaluate({rule, typing, values}, node) == Bits{}; });
}

bool multiplies_or_divides(const rules::Node& node) {
  return std::ranges::any_of(std::array{"mul", "div", "mod", "rem"},
                             [&](const char* word) { return node.name().contains(word); });
}

}  // namespace

// That the conditions allow only powers is a guess. The last case has all other values, so none is left out.
std::vector<Reading> split_into_cases(const rules::Rule& rule, const rules::Typing& typing, const Reading& reading) {
  constexpr std::array<uint64_t, 6> kNoPowers = {3, 6, 7, 100, -uint64_t{3}, -uint64_t{100}};
  if (!rules::is_alu_only(rule) || std::ranges::none_of(rule.nodes, multiplies_or_divides)) return {reading};
  for (const rules::RuleVariable& variable : rule.variables) {
    const Type type = typing[variable.node];
    const auto is_out = [&](uint64_t bits) { return rules_out(rule, typing, variable, bits & low_bits(type.bits)); };
    if (!type.is_int() || variable.components != 1 || !std::ranges::all_of(kNoPowers, is_out)) continue;
    std::vector<Reading> cases;
    Reading rest = reading;
    rest.split = static_cast<int>(&variable - rule.variables.data());
    std::set<uint64_t> powers;
    for (int bit = 0; bit < type.bits; ++bit)
      powers.insert({uint64_t{1} << bit, -(uint64_t{1} << bit) & low_bits(type.bits)});
    for (const uint64_t power : powers) {
      if (!is_out(power)) cases.emplace_back(rest).pinned = power;
    }
    cases.push_back(rest);
    return cases;
  }
  return {reading};
}

}  // namespace lockstep::prove
