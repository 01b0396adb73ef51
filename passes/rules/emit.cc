#include "passes/rules/emit.h"

#include <algorithm>
#include <cmath>

#include "ir/semantics/evaluate.h"

namespace lockstep::rules {
namespace {

Type type_of(const Instance& instance, int node) {
  const Type type = instance.typing[node];
  return type == kMask ? type : type.with_components(instance.components);
}

bool may_keep_modifiers(const Operand& source, Op user) {
  if (source.invert) return info(user).has(kTakesInvert);
  return info(user).op_class == OpClass::kAlu && user != Op::kBitcast && user != Op::kBcsel;
}

// The operation that joins the results for the four words of a mask, if `op` gives a scalar for it.
std::optional<Op> mask_joiner(Op op) {
  if (op == Op::kBitCount) return Op::kIadd;
  if (op == Op::kIeq) return Op::kIand;
  return op == Op::kIne ? std::optional(Op::kIor) : std::nullopt;
}

Operand join_words(Builder& builder, Op joiner, const Operand& words) {
  Operand joined = words.component(0);
  for (int i = 1; i < words.components; ++i) joined = builder.op(joiner, {joined, words.component(i)});
  return joined;
}

Operand folded(Function& function, Instr* instr) {
  const auto is_constant = [](const Operand& source) { return source.def->is_const(); };
  if (!instr->is(OpClass::kAlu) || !std::ranges::all_of(instr->srcs(), is_constant)) return instr;
  const std::optional<Bits> bits = fold_constants(*instr);
  if (!bits) return instr;
  function.erase(instr);
  return function.constant(instr->type, *bits);
}

bool all_components(const Bits& bits, int count, const auto& test) {
  return std::all_of(bits.begin(), bits.begin() + count, test);
}

bool is_finite_by_opcode(const Instr& def) {
  if (def.clamp == Clamp::kSat || def.clamp == Clamp::kSigned || def.op == Op::kB2f) return true;
  return def.op == Op::kFsat && !def.has(kOpenNan);
}

bool is_finite(const Instance& instance, int node) {
  const int variable = instance.rule.nodes[node].variable;
  if (variable >= 0 && is_finite_by_opcode(*instance.values[variable].def)) return true;
  const std::optional<Bits> bits = evaluate(instance, node);
  const auto test = [&](uint64_t word) { return std::isfinite(to_double(word, instance.typing[node].bits)); };
  return bits && all_components(*bits, instance.components, test);
}

bool reads_only_constants(const Instance& instance, int index) {
  const Node& node = instance.rule.nodes[index];
  if (node.variable >= 0) return instance.values[node.variable].def->is_const();
  return std::ranges::all_of(node.sources, [&](int source) { return reads_only_constants(instance, source); });
}

}  // namespace

Operand without_modifiers(Builder& builder, const Operand& operand) {
  if (!operand.has_modifier()) return operand;
  if (!operand.invert) return builder.mov(operand);
  Operand plain = operand;
  plain.invert = false;
  return builder.inot(plain);
}

Operand emit(Builder& builder, const Instance& instance, int index, uint16_t float_flags, bool fold) {
  const Node& node = instance.rule.nodes[index];
  if (node.form == Node::Form::kVariable) return instance.values[node.variable];
  InstrData data = {.op = node.op, .type = type_of(instance, index), .reduction = node.reduction};
  if (node.form == Node::Form::kLiteral) return builder.integer(data.type, *node.literal.bits(instance.typing[index]));

  std::vector<Operand> sources;
  for (const int source : node.sources) {
    const Operand value = emit(builder, instance, source, float_flags, fold);
    sources.push_back(may_keep_modifiers(value, node.op) ? value : without_modifiers(builder, value));
  }
  if (info(node.op).has(kArithmetic) || info(node.reduction).has(kArithmetic)) data.flags = float_flags;
  const std::optional<Op> joiner = mask_joiner(node.op);
  const bool joins = joiner && instance.typing[node.sources[0]] == kMask;
  if (joins) data.type.components = kMask.components;
  Instr* instr = builder.emit(data, sources);
  if (joins) return join_words(builder, *joiner, instr);
  return fold ? folded(builder.function(), instr) : instr;
}

std::optional<Bits> evaluate(const Instance& instance, int node) {
  if (!reads_only_constants(instance, node)) return std::nullopt;
  Function scratch;
  std::vector<Operand> values(instance.values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    const Operand& value = instance.values[i];
    if (value.def->is_const()) values[i] = scratch.constant(value.type(), value.constant_bits());
  }
  Builder builder(scratch.body());
  const Instance copy = {instance.rule, instance.typing, values, instance.components};
  const Operand result = emit(builder, copy, node, kExact | kPreserve, true);
  return result.def->is_const() ? std::optional(result.constant_bits()) : std::nullopt;
}

bool conditions_hold(const Instance& instance) {
  const auto holds = [&](int node) {
    const std::optional<Bits> bits = evaluate(instance, node);
    return bits && all_components(*bits, instance.components, [](uint64_t truth) { return truth != 0; });
  };
  return std::ranges::all_of(instance.rule.conditions, holds) &&
         std::ranges::all_of(instance.rule.finite, [&](int node) { return is_finite(instance, node); });
}

bool is_alu_only(const Rule& rule) {
  return std::ranges::all_of(rule.nodes, [](const Node& node) { return info(node.op).op_class == OpClass::kAlu; });
}

}  // namespace lockstep::rules
