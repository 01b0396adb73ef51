#include "app/prove/sides.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>

#include "app/prove/freedom.h"
#include "ir/formulas/scalars.h"
#include "passes/rules/emit.h"
#include "passes/rules/typing.h"
#include "support/strings.h"

namespace lockstep::prove {
namespace {

using formulas::Value;
using rules::Node;

constexpr uint16_t kStrict = kExact | kPreserve;
constexpr uint8_t kNotFinite = kAllowNoNan | kAllowNoInf;
constexpr uint8_t kSpecials = kNotFinite | kAllowNoSignedZero;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

class SideWriter {
 public:
  SideWriter(const rules::Rule& rule, const rules::Typing& typing, const Reading& reading)
      : rule_(rule), typing_(typing), reading_(reading), builder_(shader_.entry().body()), trace_(rule.nodes.size()) {}

  Shader write(Side side) && {
    for (const rules::RuleVariable& variable : rule_.variables) read(variable);
    if (reading_.pinned) {
      Operand& value = values_[rule_.variables[reading_.split].first];
      value = builder_.integer(value.type(), *reading_.pinned);
    }
    const Value left = term(rule_.left, reading_.by_contract && reading_.algebraic ? 0 : kStrict, side == Side::kLeft);
    Value results = side == Side::kRight
                        ? term(rule_.right, reading_.by_contract && reading_.algebraic ? 0 : kStrict, false)
                        : left;
    results.resize(left.size(), results[0]);
    const std::optional<Operand> holds = condition();
    std::vector<Variable*> outputs;
    for (Operand& result : results) {
      result = as_stored(result);
      if (const std::optional<Operand>& is_free = free_results_[outputs.size()])
        result = builder_.bcsel(*is_free, builder_.integer(result.type(), 0), result);
      const std::string name = input_name({.name = "result", .components = static_cast<int>(results.size())},
                                          static_cast<int>(outputs.size()));
      outputs.push_back(declare(name, Storage::kOutput, result.type()));
    }
    Instr* guard = nullptr;
    if (holds) {
      guard = builder_.make_if(*holds);
      builder_.emit({.op = Op::kReturn});
      builder_.move_to(*guard->regions()[1]);
      builder_.break_to(guard);
      builder_.move_to(*guard->regions()[0]);
    }
    for (size_t i = 0; side != Side::kNeither && i < results.size(); ++i) builder_.store(outputs[i], {}, results[i]);
    guard != nullptr ? builder_.break_to(guard) : builder_.emit({.op = Op::kReturn});
    // What was written for the other side, or for nothing, would only distract the search.
    for (Instr* instr : shader_.entry().instructions() | std::views::reverse) {
      if (!instr->type.is_void() && instr->op != Op::kLoad && instr->uses().empty()) shader_.entry().erase(instr);
    }
    return std::move(shader_);
  }

 private:
  Variable* declare(const std::string& name, Storage storage, Type type) {
    const auto place = static_cast<uint32_t>(shader_.variables().size());
    Variable variable = {.name = name, .storage = storage, .type = DataType::of(type)};
    (storage == Storage::kUniform ? variable.binding : variable.location) = 2 * place;
    lay_out(variable.type, storage);
    return shader_.add_variable(std::move(variable));
  }

  void read(const rules::RuleVariable& variable) {
    const Storage storage = variable.is_constant || variable.is_uniform ? Storage::kUniform : Storage::kInput;
    for (int c = 0; c < variable.components; ++c) {
      Instr* value = builder_.load(declare(input_name(variable, c), storage, typing_[variable.node]));
      value->name = input_name(variable, c);
      values_.emplace_back(value);
    }
  }

  // Only the left side, as the result, has the permissions that stand in brackets.
  Value term(int node, uint16_t flags, bool is_left_result) {
    const Instr* last = builder_.region().last();
    const bool drops = is_left_result && reading_.narrowing == Reading::Narrowing::kDropped;
    const Value value = rules::emit_vector(builder_, {rule_, typing_, values_, 1, &trace_, drops}, node, flags);
    for (Instr* instr = builder_.region().last(); instr != last; instr = instr->prev()) {
      if (!is_left_result || !reading_.by_contract) instr->fast_math = 0;
    }
    return value;
  }

  Operand strictly(Op op, const Operands& sources) {
    return builder_.emit({.op = op, .type = kBool, .flags = kStrict}, sources);
  }

  // Those that the rule gives to one of the left side's operations.
  uint8_t ignored_by(const Node& node) const {
    return (node.controls.fast_math | (reading_.algebraic && !node.controls.exact ? kSpecials : 0)) & kSpecials;
  }

  // In NIR a permission is about the result of any opcode. In the IR, only arithmetic has permissions.
  bool frees_sign_of_result() const {
    const Node* node = &rule_.nodes[rule_.left];
    while (!rule_.is_nir && (node->op == Op::kFneg || node->op == Op::kFabs)) node = &rule_.nodes[node->sources[0]];
    return (rule_.is_nir || info(node->op).has(kArithmetic)) && (ignored_by(*node) & kAllowNoSignedZero) != 0;
  }

  Operand as_stored(Operand value) {
    const Type type = typing_[rule_.left];
    value = formulas::as_kind(builder_, value, rule_.used_bits != 0 ? Kind::kInt : type.kind);
    if (rule_.used_bits != 0)
      return builder_.iand(value, builder_.integer(value.type(), low_bits(std::min<int>(rule_.used_bits, type.bits))));
    if (!type.is_float()) return value;
    const Operand zero = builder_.real(type, 0);
    Operand stored = value;
    if ((reading_.excuses && frees_sign_of_result()) || reading_.values == Reading::Values::kOrdinary)
      stored = builder_.bcsel(strictly(Op::kFeq, {value, zero}), zero, stored);
    if (reading_.excuses && (rule_.is_nir || reading_.any_nan))
      stored = builder_.bcsel(strictly(Op::kFeq, {value, value}), stored, builder_.real(type, NAN));
    return stored;
  }

  void require(const Operand& truth) { all_ = all_ ? builder_.iand(*all_, truth) : truth; }

  // Whether it is a NaN, an Inf or a zero, as far as `ignored` names those.
  Operand is_special(const Operand& value, uint8_t ignored) {
    const Operand real = formulas::as_kind(builder_, value, Kind::kFloat);
    if ((ignored & kAllowNoSignedZero) != 0) {
      const Operand is_zero = strictly(Op::kFeq, {real, builder_.real(real.type(), 0)});
      return builder_.ior(is_zero, is_special(real, ignored & kNotFinite));
    }
    if ((ignored & kAllowNoInf) == 0) return ignored == 0 ? builder_.boolean(false) : strictly(Op::kFneu, {real, real});
    const Operands sides = {builder_.op(Op::kFabs, {real}), builder_.real(real.type(), kInfinity)};
    return (ignored & kAllowNoNan) == 0 ? strictly(Op::kFeq, sides) : builder_.inot(strictly(Op::kFlt, sides));
  }

  void require_finite(const Value& values) {
    for (const Operand& value : values) require(builder_.inot(is_special(value, kNotFinite)));
  }

  // An operation that may ignore a special value may give anything where it takes or gives one.
  void free_operation(int index, Freedom& freedom) {
    const Node& node = rule_.nodes[index];
    const bool is_ordinary = reading_.values == Reading::Values::kOrdinary;
    const bool only_moves = !rule_.is_nir && !reading_.excuses_more && !info(node.op).has(kArithmetic);
    const uint8_t own = only_moves ? 0 : ignored_by(node) & (reading_.excuses_more ? kSpecials : kNotFinite);
    const uint8_t ignored = own | (is_ordinary ? kNotFinite : 0);
    if (ignored == 0) return;
    const Kind kind = rules::result_shape(node).kind;
    const bool gives_float =
        kind == Kind::kFloat || (kind == Kind::kVoid && typing_[index].is_float() && node.controls.fast_math != 0);
    for (const auto [c, result] : std::views::enumerate(trace_[index])) {
      if (result.def->region() == nullptr || result.def->op == Op::kLoad) continue;
      if (gives_float)
        freedom.allow(
            *result.def,
            is_special(result, index == rule_.left && frees_sign_of_result() ? ignored & kNotFinite : ignored), false);
      for (size_t i = 0; i < node.sources.size(); ++i) {
        const formulas::Shape shape = rules::source_shape(node, i);
        Value read = shape.kind == Kind::kFloat ? swizzled(node.sources[i]) : Value();
        if (shape.components == 0 && read.size() > 1) read = {read[c]};
        for (const Operand& source : read)
          freedom.allow(*result.def, is_special(source, ignored), node.op != Op::kLdexp);
      }
    }
  }

  void require_no_loss(int conversion) {
    const Node& node = rule_.nodes[conversion];
    const Op op = rules::without_loss(node);
    Builder exact = builder_;
    exact.flags = kStrict;
    const auto widened = [&](Op how, const Operand& value) {
      return *formulas::emit_scalar(exact, how, {&value, 1}, 64, 0);
    };
    for (const auto& [source, result] : std::views::zip(swizzled(node.sources[0]), trace_[conversion])) {
      // An i2imp may be read with either sign, and a double does not hold every integer either.
      const Operand whole = formulas::as_kind(builder_, source, Kind::kInt);
      if (op == Op::kMov || (op != Op::kF2f64 && whole.type().bits == 64))
        require(
            builder_.op(Op::kUlt, {whole, builder_.integer(whole.type(), uint64_t{1} << (op == Op::kMov ? 15 : 53))}));
      if (op != Op::kMov) require(strictly(Op::kFeq, {widened(op, source), widened(Op::kF2f64, result)}));
    }
  }

  void require_no_power(const Operand& value) {
    const Operand zero = builder_.integer(value.type(), 0);
    for (const Operand& size : {value, Operand(builder_.op(Op::kIneg, {value}))}) {
      const Operand without_lowest =
          builder_.iand(size, builder_.op(Op::kIsub, {size, builder_.integer(value.type(), 1)}));
      require(builder_.ior(builder_.ieq(size, zero), builder_.op(Op::kIne, {without_lowest, zero})));
    }
  }

  Value swizzled(int index) const {
    Value picked;
    for (const uint8_t component : rule_.nodes[index].swizzle) picked.push_back(trace_[index][component]);
    return picked.empty() ? trace_[index] : picked;
  }

  // The tests read the left side as it is written, which is the same in both shaders.
  void restrict_left_side() {
    const Value results = term(rule_.left, kStrict, false);
    const bool is_ordinary = reading_.values == Reading::Values::kOrdinary;
    // A test holds in all lanes or in none, so one lane's NaN would excuse the others.
    const bool frees = is_ordinary || (reading_.excuses && rules::is_alu_only(rule_));
    Freedom freedom(builder_, rule_.is_nir || is_ordinary || reading_.excuses_more);
    for (int i = 0; i <= rule_.left; ++i) {
      const Node& node = rule_.nodes[i];
      if (frees && node.is_operation()) free_operation(i, freedom);
      if (reading_.narrowing != Reading::Narrowing::kLossless) continue;
      if (node.name() == "i2imp") require_no_loss(i);
      if (node.sources.size() == 1 && rules::may_skip(rule_, node, 0)) require_no_loss(node.sources[0]);
    }
    // Each component of a vector is excused by itself: it is stored as 0 on both sides.
    for (const Operand& result : results) free_results_.push_back(frees ? freedom.is_free(result) : std::nullopt);
    if (results.size() == 1 && free_results_[0]) require(builder_.inot(*std::exchange(free_results_[0], std::nullopt)));
  }

  std::optional<Operand> condition() {
    for (const int node : rule_.conditions)
      std::ranges::for_each(term(node, kStrict, false), [&](const Operand& truth) { require(truth); });
    for (const int node : rule_.finite) require_finite(term(node, kStrict, false));
    for (const Operand& value : values_) {
      if (reading_.values == Reading::Values::kAll || !value.type().is_float()) continue;
      require_finite({value});
      if (reading_.values != Reading::Values::kOrdinary) continue;
      const Operand bits = formulas::as_kind(builder_, value, Kind::kInt);
      require(builder_.op(Op::kIne, {bits, builder_.integer(bits.type(), sign_bit(bits.type().bits))}));
    }
    if (reading_.split >= 0 && !reading_.pinned) require_no_power(values_[rule_.variables[reading_.split].first]);
    restrict_left_side();
    // A rule that reads other lanes may rely on its condition in all of them.
    if (all_ && !rules::is_alu_only(rule_)) all_ = builder_.op(Op::kVoteAll, {*all_});
    return all_;
  }

  const rules::Rule& rule_;
  const rules::Typing& typing_;
  Reading reading_;
  Shader shader_;
  Builder builder_;
  std::vector<Operand> values_;
  std::vector<Value> trace_;
  std::optional<Operand> all_;
  std::vector<std::optional<Operand>> free_results_;
};

}  // namespace

Shader write_side(const rules::Rule& rule, const rules::Typing& typing, const Reading& reading, Side side) {
  return SideWriter(rule, typing, reading).write(side);
}

std::string input_name(const rules::RuleVariable& variable, int component) {
  return variable.components == 1 ? variable.name : cat(variable.name, '_', formulas::component_letter(component));
}

}  // namespace lockstep::prove
