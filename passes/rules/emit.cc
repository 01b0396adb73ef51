#include "passes/rules/emit.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "ir/formulas/scalars.h"
#include "ir/semantics/evaluate.h"
#include "passes/rules/typing.h"

namespace lockstep::rules {
namespace {

using formulas::Value;

constexpr uint16_t kStrict = kExact | kPreserve;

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
  if (variable >= 0 && is_finite_by_opcode(*instance.values[instance.rule.variables[variable].first].def)) return true;
  const std::optional<Bits> bits = evaluate(instance, node);
  const auto test = [&](uint64_t word) { return std::isfinite(to_double(word, instance.typing[node].bits)); };
  return bits && all_components(*bits, instance.components, test);
}

bool reads_only_constants(const Instance& instance, int index) {
  const Node& node = instance.rule.nodes[index];
  if (node.variable >= 0) return instance.values[instance.rule.variables[node.variable].first].def->is_const();
  return std::ranges::all_of(node.sources, [&](int source) { return reads_only_constants(instance, source); });
}

bool has_single_bits(const Node& node, const Typing& typing, int index) {
  const std::string_view signature = signature_of(node.op);
  const auto is_single_bit = [&](char letter, int at) {
    return typing[at].is_bool() && (letter == 'i' || letter == 'I');
  };
  for (size_t i = 0; i < node.sources.size(); ++i) {
    if (is_single_bit(signature[i + 2], node.sources[i])) return true;
  }
  return is_single_bit(signature[0], index);
}

// After an error it goes on with undefined values.
class Emitter {
 public:
  Emitter(Builder& builder, const Instance& instance, uint16_t float_flags, bool fold)
      : builder_(builder), instance_(instance), rule_(instance.rule), float_flags_(float_flags), fold_(fold) {}

  std::optional<Error> error;

  Value operator()(int index) {
    const Node& node = rule_.nodes[index];
    const Value whole = node.is_operation() ? operation(index) : leaf(index);
    if (instance_.trace != nullptr) (*instance_.trace)[index] = whole;
    Value picked;
    for (const uint8_t component : node.swizzle) picked.push_back(whole[component]);
    return node.swizzle.empty() ? whole : picked;
  }

 private:
  Value leaf(int index) const {
    const int variable = rule_.nodes[index].variable;
    if (variable < 0)
      return {builder_.integer(type_of(instance_, index), *rule_.literal_bits(index, instance_.typing[index]))};
    const auto values = instance_.values.subspan(rule_.variables[variable].first, rule_.variables[variable].components);
    return {values.begin(), values.end()};
  }

  Value unnarrowed(const Node& conversion) {
    Builder builder = builder_;
    builder.flags = float_flags_;
    Value value = (*this)(conversion.sources[0]);
    for (Operand& part : value) part = *formulas::emit_scalar(builder, without_loss(conversion), {&part, 1}, 64, 0);
    return value;
  }

  Value operation(int index) {
    const Node& node = rule_.nodes[index];
    std::vector<Value> sources;
    Value joined;
    size_t count = 1;
    for (size_t i = 0; i < node.sources.size(); ++i) {
      const bool skips = instance_.skips_narrowing && may_skip(rule_, node, i);
      sources.push_back(skips ? unnarrowed(rule_.nodes[node.sources[i]]) : (*this)(node.sources[i]));
      joined.append_range(sources[i]);
      if (source_shape(node, i).components == 0) count = std::max(count, sources[i].size());
    }
    if (node.form == Node::Form::kVec) return joined;
    for (size_t i = 0; i < sources.size(); ++i) {
      const int fixed = source_shape(node, i).components;
      sources[i].resize(fixed != 0 ? fixed : count, sources[i][0]);
    }
    if (const int fixed = result_shape(node).components; fixed != 0) count = fixed;

    const Result<Value> value = write(index, sources, count);
    if (!value && !error) error = rule_.error_at(node.column, value.error().message).error();
    return value ? *value : Value(count, builder_.function().undef(instance_.typing[index]));
  }

  Result<Value> write(int index, std::vector<Value>& sources, size_t count) {
    const Node& node = rule_.nodes[index];
    const Type type = instance_.typing[index];
    Builder builder = builder_;
    builder.flags = node.controls.exact ? kStrict : float_flags_;
    Op op = node.op;
    if (node.has_any_width && type.bits != 32) op = type.bits == 16 ? Op::kF2f16 : Op::kF2f64;
    const bool is_direct = !rule_.is_nir && !node.definition && !has_single_bits(node, instance_.typing, index);
    for (Value& source : is_direct ? std::span<Value>() : std::span(sources)) {
      for (Operand& operand : source) operand = without_modifiers(builder_, operand);
    }
    const auto as_typed = [&](Value value) {
      for (Operand& operand : value) operand = rule_.is_nir ? operand : formulas::as_kind(builder_, operand, type.kind);
      return value;
    };
    if (node.definition) {
      return formulas::expand(builder, *node.definition, type.bits, static_cast<int>(count), sources,
                              node.controls.fast_math)
          .transform(as_typed);
    }
    Value value;
    for (size_t c = 0; c < count; ++c) {
      Operands operands;
      for (const Value& source : sources) operands.push_back(source[c]);
      const Result<Operand> scalar =
          is_direct ? instruction(index, op, operands, builder.flags)
                    : formulas::emit_scalar(builder, op, operands, type.bits, node.controls.fast_math);
      if (!scalar) return std::unexpected(scalar.error());
      value.push_back(*scalar);
    }
    return value;
  }

  Operand instruction(int index, Op op, Operands sources, uint16_t flags) {
    const Node& node = rule_.nodes[index];
    InstrData data = {.op = op, .type = type_of(instance_, index), .reduction = node.reduction};
    for (Operand& source : sources)
      source = may_keep_modifiers(source, op) ? source : without_modifiers(builder_, source);
    if (info(op).has(kArithmetic) || info(node.reduction).has(kArithmetic)) {
      data.flags = flags;
      data.fast_math = node.controls.fast_math;
    }
    // Under Vulkan's rules even these may lose an Inf, a NaN or the sign of a zero.
    if (op == Op::kFneg || op == Op::kFabs) data.flags = flags & kPreserve;
    const std::optional<Op> joiner = mask_joiner(op);
    const bool joins = joiner && instance_.typing[node.sources[0]] == kMask;
    if (joins) data.type.components = kMask.components;
    Instr* instr = builder_.emit(data, sources);
    if (joins) return join_words(builder_, *joiner, instr);
    return fold_ ? folded(builder_.function(), instr) : instr;
  }

  Builder& builder_;
  const Instance& instance_;
  const Rule& rule_;
  uint16_t float_flags_;
  bool fold_;
};

}  // namespace

Operand without_modifiers(Builder& builder, const Operand& operand) {
  if (!operand.has_modifier()) return operand;
  if (!operand.invert) return builder.mov(operand);
  Operand plain = operand;
  plain.invert = false;
  return builder.inot(plain);
}

Operand emit(Builder& builder, const Instance& instance, int node, uint16_t float_flags, bool fold) {
  return Emitter(builder, instance, float_flags, fold)(node)[0];
}

Value emit_vector(Builder& builder, const Instance& instance, int node, uint16_t float_flags) {
  return Emitter(builder, instance, float_flags, false)(node);
}

Result<> can_emit(const Rule& rule, const Typing& typing) {
  if (is_plain_alu(rule, typing)) return {};
  Function scratch;
  Builder builder(scratch.body());
  std::vector<Operand> values;
  for (const RuleVariable& variable : rule.variables)
    values.insert(values.end(), variable.components, scratch.add_param(typing[variable.node]));
  const Instance instance = {rule, typing, values};
  Emitter emitter(builder, instance, 0, false);
  for (const std::vector<int>& roots : {{rule.left, rule.right}, rule.conditions, rule.finite}) {
    for (const int root : roots) emitter(root);
  }
  return emitter.error ? Result<>(std::unexpected(*emitter.error)) : Result<>();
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
  const Instr* end = builder.emit({.op = Op::kReturn}, {emit(builder, copy, node, kStrict, true)});
  // A formula leaves its float arithmetic unfolded.
  for (Instr* instr : scratch.instructions()) {
    if (const std::optional<Bits> bits = fold_constants(*instr))
      instr->replace_uses(scratch.constant(instr->type, *bits));
  }
  const Operand& result = end->src(0);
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

bool may_skip(const Rule& rule, const Node& user, size_t source) {
  const Node& narrowing = rule.nodes[user.sources[source]];
  // Such as i2f, f2u32 or f2f: from any width of one kind. Names that users define are none of these.
  const auto converts = [&](const Node& node, std::string_view from, std::string_view to) {
    const std::string_view name = node.name();
    const bool is_known = !node.definition || node.definition == Scope::nir().definitions.find(name);
    return is_known && name.size() >= 3 && from.contains(name[0]) && name[1] == '2' && to.contains(name[2]) &&
           name.find_first_not_of("0123456789", 3) == std::string_view::npos;
  };
  if (!narrowing.swizzle.empty() || !rule.is_nir) return false;
  if (narrowing.name() == "i2imp") return converts(user, "iu", "iuf");
  return rule.algebraic && converts(narrowing, "iuf", "f") && converts(user, "f", "iuf");
}

Op without_loss(const Node& conversion) {
  if (conversion.name() == "i2imp") return Op::kMov;
  if (conversion.name().starts_with('f')) return Op::kF2f64;
  return conversion.name().starts_with('i') ? Op::kI2f : Op::kU2f;
}

bool is_alu_only(const Rule& rule) {
  return std::ranges::all_of(rule.nodes, [](const Node& node) { return info(node.op).op_class == OpClass::kAlu; });
}

bool is_plain(const Rule& rule, const Typing& typing, int index) {
  const Node& node = rule.nodes[index];
  if (!node.swizzle.empty() || (node.variable >= 0 && rule.variables[node.variable].components != 1)) return false;
  return !node.is_operation() || (node.form == Node::Form::kOperation && !has_single_bits(node, typing, index));
}

bool is_plain_alu(const Rule& rule, const Typing& typing) {
  const auto is_plain_node = [&](int node) { return is_plain(rule, typing, node); };
  return !rule.is_nir && is_alu_only(rule) &&
         std::ranges::all_of(std::views::iota(0, static_cast<int>(rule.nodes.size())), is_plain_node);
}

}  // namespace lockstep::rules
