#include "passes/rules/match.h"

#include <algorithm>

#include "ir/analysis/precision.h"
#include "ir/semantics/evaluate.h"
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
    const bool is_that_op = node.has_any_width
                                ? instr.op == Op::kF2f16 || instr.op == Op::kF2f32 || instr.op == Op::kF2f64
                                : instr.op == node.op;
    if (!is_that_op || instr.reduction != node.reduction || instr.cluster != 0) return false;
    if (instr.clamp != Clamp::kNone || instr.has(kFlush)) return false;
    if (effective_precision(instr) != effective_precision(root_)) return false;
    if (rule_.algebraic && (instr.has(kExact) || instr.has(kPreserve))) return false;
    if (!permits(permissions_of(instr), node.controls.fast_math)) return false;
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
      if (root_.type.components > 1 && !is_plain_alu(rule_, typing)) return false;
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

Result<> check_matchable(const Rule& rule) {
  if (rule.is_nir) return rule.error_at(1, "opt_algebraic cannot apply a rule over NIR's opcodes");
  if (rule.used_bits != 0) return rule.error_at(1, "opt_algebraic cannot tell which bits are used, as low_bits() asks");
  for (int i = 0; i < std::ssize(rule.nodes); ++i) {
    const Node& node = rule.nodes[i];
    const auto refuse = [&](std::string_view message) { return rule.error_at(node.column, message); };
    const bool is_vector = node.form == Node::Form::kVec ||
                           (node.definition && node.definition->result.components > 1) || !node.swizzle.empty() ||
                           (node.variable >= 0 && rule.variables[node.variable].components > 1);
    if (is_vector) return refuse("opt_algebraic cannot apply a rule with a vector or a swizzle");
    if (i > rule.left) continue;
    if (node.definition) return refuse("opt_algebraic cannot look for a defined opcode; write out its formula");
    if (node.has_any_width && i == rule.left) return refuse("opt_algebraic needs f2f16, f2f32 or f2f64 here");
    if (!is_plain(rule, rule.typings[0], i))
      return refuse("opt_algebraic cannot look for integers of one bit: the IR has none");
    if (node.op == Op::kMov && i == rule.left) return refuse("opt_algebraic leaves moves to copy propagation");
    if (rule.typings[0][i] == kMask) return refuse("opt_algebraic matches a mask only with a width, @32 or @64");
  }
  return {};
}

std::optional<Match> match(const Rule& rule, Instr& root, const UniformTest& is_uniform) {
  return Matcher(rule, root, is_uniform).run();
}

}  // namespace lockstep::rules
