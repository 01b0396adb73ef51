#include "passes/rules/match.h"

#include <algorithm>

#include "passes/rules/emit.h"

namespace lockstep::rules {
namespace {

// Nothing between the two changes which lanes are active. Looks only a little way, to keep the pass linear.
bool runs_with_same_lanes(const Instr& earlier, const Instr& root) {
  constexpr int kFarthest = 64;
  const Instr* at = &root;
  for (int distance = 0; at != nullptr && distance < kFarthest; ++distance, at = at->prev()) {
    if (at == &earlier) return true;
    if (at->is(OpClass::kConstruct) || at->is(OpClass::kCall) || at->is(OpClass::kSignal) || at->is(OpClass::kPipeline))
      return false;
  }
  return false;
}

bool same_value(const Operand& a, const Operand& b) {
  if (!a.def->is_const() || !b.def->is_const()) return a == b;
  return a.type() == b.type() && a.constant_bits() == b.constant_bits();
}

// A backtracking search over a stack of terms that are still to be matched.
class Matcher {
 public:
  Matcher(const Rule& rule, Instr& root, const UniformTest& is_uniform)
      : rule_(rule), root_(root), is_uniform_(is_uniform), types_(rule.left + 1) {
    match_.values.resize(rule.variables.size());
  }

  std::optional<Match> run() {
    if (root_.type.components > 1 && !is_alu_only(rule_)) return std::nullopt;
    goals_.push_back({rule_.left, &root_});
    return solve() ? std::optional(std::move(match_)) : std::nullopt;
  }

 private:
  struct Goal {
    int node;
    Operand operand;
  };

  bool solve() {
    if (goals_.empty()) return accept();
    const Goal goal = goals_.back();
    goals_.pop_back();
    types_[goal.node] = goal.operand.type().scalar();
    const Node& node = rule_.nodes[goal.node];
    const bool solved = node.is_operation()  ? solve_operation(node, goal.operand)
                        : node.variable >= 0 ? solve_variable(node.variable, goal.operand)
                                             : is_literal(node.literal, goal.operand) && solve();
    goals_.push_back(goal);
    return solved;
  }

  static bool is_literal(const Literal& literal, const Operand& operand) {
    if (!operand.def->is_const()) return false;
    const Bits bits = operand.constant_bits();
    const std::optional<uint64_t> wanted = literal.bits(operand.type().scalar());
    return wanted && std::count(bits.begin(), bits.begin() + operand.components, *wanted) == operand.components;
  }

  bool solve_variable(int index, const Operand& operand) {
    const RuleVariable& variable = rule_.variables[index];
    Operand& value = match_.values[index];
    if (value.def != nullptr) return same_value(value, operand) && solve();
    if (!operand.def->is_const()) {
      if (variable.is_constant || (variable.is_uniform && !is_uniform_(*operand.def, root_))) return false;
    }
    value = operand;
    if (solve()) return true;
    value = {};
    return false;
  }

  // Whether `instr` computes just what the rule was proved about, and permits what the rule needs.
  bool fits(const Node& node, const Instr& instr) const {
    if (instr.op != node.op || instr.reduction != node.reduction || instr.cluster != 0) return false;
    if (instr.clamp != Clamp::kNone || instr.has(kFlush) || instr.precision != root_.precision) return false;
    if (rule_.algebraic && (instr.has(kExact) || instr.has(kPreserve))) return false;
    if (instr.is(OpClass::kAlu)) return true;
    const auto is_scalar = [](const Operand& source) { return source.components == 1; };
    return instr.type.components == 1 && std::ranges::all_of(instr.srcs(), is_scalar) &&
           runs_with_same_lanes(instr, root_);
  }

  bool solve_operation(const Node& node, const Operand& operand) {
    Instr& instr = *operand.def;
    if (operand.has_modifier() || !fits(node, instr)) return false;
    match_.operations.push_back(&instr);
    const size_t first = goals_.size();
    for (size_t i = 0; i < node.sources.size(); ++i) {
      goals_.push_back({node.sources[i], instr.src(i).select(operand.swizzle, operand.components)});
    }
    if (solve()) return true;
    if (instr.info().has(kCommutative)) {
      std::swap(goals_[first].operand, goals_[first + 1].operand);
      if (solve()) return true;
    }
    goals_.resize(first);
    match_.operations.pop_back();
    return false;
  }

  bool accept() {
    for (const Typing& typing : rule_.typings) {
      if (!std::equal(types_.begin(), types_.end(), typing.begin())) continue;
      match_.typing = &typing;
      return conditions_hold({rule_, typing, match_.values, root_.type.components});
    }
    return false;
  }

  const Rule& rule_;
  Instr& root_;
  const UniformTest& is_uniform_;
  std::vector<Type> types_;
  std::vector<Goal> goals_;
  Match match_;
};

}  // namespace

std::optional<Match> match(const Rule& rule, Instr& root, const UniformTest& is_uniform) {
  return Matcher(rule, root, is_uniform).run();
}

}  // namespace lockstep::rules
