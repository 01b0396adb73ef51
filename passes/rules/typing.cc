#include "passes/rules/typing.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "passes/rules/components.h"
#include "passes/rules/emit.h"
#include "support/strings.h"

namespace lockstep::rules {
namespace {

using formulas::Shape;

constexpr std::array kTypes = {kI32, kF32, kI16, kF16, kI64, kF64, kI8, kBool, kMask};
constexpr size_t kMaxCombinations = 1024;

// A bit for each of kTypes.
using TypeSet = uint32_t;

TypeSet types_where(const auto& test) {
  TypeSet set = 0;
  for (size_t i = 0; i < kTypes.size(); ++i) set |= test(kTypes[i]) ? 1U << i : 0;
  return set;
}

// The result's letter, and then the sources'.
char letter_of(const Node& node, size_t place) {
  return (node.has_any_width ? "f:F" : signature_of(node.op))[place == 0 ? 0 : place + 1];
}

TypeSet allowed_by(char letter, Op op) {
  const bool takes_mask =
      letter == 'm' || (letter == 'l' && op != Op::kVoteIeq) || (letter == 'i' && op == Op::kBitCount);
  return types_where([&](Type type) { return type == kMask ? takes_mask : letter_allows(letter, type); });
}

TypeSet allowed_by(const Shape& shape) {
  return types_where([&](Type type) {
    const bool is_kind =
        shape.kind == Kind::kVoid || shape.kind == type.kind || (shape.kind == Kind::kInt && type.is_bool());
    return type != kMask && is_kind && shape.allows(type.bits);
  });
}

// The same widths as integers, which is all that a value of NIR's has.
TypeSet as_widths(TypeSet set) {
  return types_where([&](Type type) {
    const auto is_as_wide = [&](Type other) { return other != kMask && other.bits == type.bits; };
    return type != kMask && !type.is_float() && (types_where(is_as_wide) & set) != 0;
  });
}

// Of NIR's opcodes on integers, those that its shaders also apply to bools.
bool is_logical(std::string_view name) {
  constexpr std::array<std::string_view, 6> kNames = {"iand", "ior", "ixor", "inot", "ieq", "ine"};
  return std::ranges::contains(kNames, name) || name.starts_with("ball_iequal") || name.starts_with("bany_inequal");
}

// Nodes in disjoint classes.
class Classes {
 public:
  explicit Classes(size_t count) : parent_(count) { std::ranges::iota(parent_, 0); }

  int find(int node) const { return parent_[node] == node ? node : find(parent_[node]); }
  void merge(int node, int other) { parent_[find(other)] = find(node); }

 private:
  std::vector<int> parent_;
};

// Nodes that must have one type are merged into a class, which has the set of types that all of them allow.
class Inference {
 public:
  explicit Inference(const Rule& rule)
      : rule_(rule),
        classes_(rule.nodes.size()),
        kinds_(rule.nodes.size()),
        allowed_(rule.nodes.size(), ~0U),
        has_single_bits_(rule.is_nir || std::ranges::contains(rule.nodes, 1, &Node::width)) {}

  Result<std::vector<Typing>> run() {
    for (size_t i = 0; i < rule_.nodes.size(); ++i) constrain(static_cast<int>(i));
    merge(rule_.right, rule_.left, "the two sides cannot have the same type");
    kinds_.merge(rule_.right, rule_.left);
    for (const int node : rule_.conditions) restrict(node, allowed_by('b', Op::kMov), "a condition must be a bool");
    for (const int node : rule_.finite)
      place(node, {Kind::kFloat}, allowed_by('f', Op::kMov), "finite() takes a float");
    if (rule_.used_bits != 0) restrict(rule_.left, allowed_by('i', Op::kMov), "low_bits() is for an integer result");
    if (error_) return std::unexpected(*error_);
    // An integer has one bit only if it can have no other width.
    for (const int node : integers_) {
      TypeSet& set = allowed_[classes_.find(node)];
      if (!std::has_single_bit(set)) set &= ~allowed_by('b', Op::kMov);
    }
    return enumerate();
  }

 private:
  void restrict(int node, TypeSet set, std::string_view message) {
    TypeSet& allowed = allowed_[classes_.find(node)];
    allowed &= rule_.is_nir ? as_widths(set) : set;
    if (allowed == 0 && !error_) error_ = rule_.error_at(rule_.nodes[node].column, message).error();
  }

  void merge(int node, int other, std::string_view message) {
    restrict(node, allowed_[classes_.find(other)], message);
    classes_.merge(node, other);
  }

  // `node` stands where an operation has that shape.
  void place(int node, const Shape& shape, TypeSet set, std::string_view message, bool takes_bools = false) {
    const TypeSet boolean = allowed_by('b', Op::kMov);
    if (shape.kind == Kind::kInt && shape.bits == 0 && !takes_bools) {
      set = has_single_bits_ ? set | boolean : set & ~boolean;
      integers_.push_back(node);
    }
    if (shape.kind == Kind::kFloat) floats_.push_back(node);
    restrict(node, set, message);
  }

  void constrain(int index) {
    const Node& node = rule_.nodes[index];
    if (node.is_operation()) {
      constrain_operation(index);
    } else if (node.form == Node::Form::kLiteral) {
      const auto holds = [&](Type type) { return rule_.literal_bits(index, type).has_value(); };
      restrict(index, types_where(holds), "no type holds this number");
    } else {
      restrict(index, allowed_by('t', Op::kMov), "a variable cannot hold a whole mask");
      merge(index, rule_.variables[node.variable].node, "this variable has another type elsewhere");
      kinds_.merge(index, rule_.variables[node.variable].node);
    }
    if (node.width == 0) return;
    const auto is_that_wide = [&](Type type) { return type != kMask && type.bits == node.width; };
    restrict(index, types_where(is_that_wide), cat("this cannot be ", node.width, " bits wide"));
  }

  void constrain_operation(int index) {
    const Node& node = rule_.nodes[index];
    const std::string message = cat(node.name(), " cannot take a value of this type");
    const bool is_own = node.form == Node::Form::kOperation;
    // The places that share the operation's own width, by their kind.
    std::array<int, 4> first = {-1, -1, -1, -1};
    for (size_t i = 0; i <= node.sources.size(); ++i) {
      const int at = i == 0 ? index : node.sources[i - 1];
      const Shape shape = i == 0 ? result_shape(node) : source_shape(node, i - 1);
      const char letter = is_own ? letter_of(node, i) : '\0';
      const bool is_partial_mask = i == 0 && letter == 'm' && node.width != 0;
      TypeSet set = is_own ? allowed_by(letter, node.op) : allowed_by(shape);
      if (is_partial_mask) set = types_where([](Type type) { return type == kI32 || type == kI64; });
      const bool is_arithmetic = is_own ? (letter == 'i' || letter == 'I') && info(node.op).op_class == OpClass::kAlu
                                        : !rule_.is_nir || !is_logical(node.name());
      place(at, shape, set, message, !is_arithmetic);
      if (i == 0 && node.reduction != Op::kMov)
        restrict(index, allowed_by(info(node.reduction).result_letter(), Op::kMov), message);
      if (is_own ? !is_own_type(letter) : shape.bits != 0) continue;
      int& earlier = first[is_own || rule_.is_nir ? 0 : static_cast<size_t>(shape.kind)];
      if (earlier >= 0) merge(at, earlier, message);
      if (earlier >= 0 && shape.kind == Kind::kVoid) kinds_.merge(at, earlier);
      earlier = at;
    }
  }

  // What a set of types cannot say: a bit cast keeps the width and changes the kind.
  bool casts_fit(const Typing& typing) const {
    for (size_t i = 0; i < typing.size(); ++i) {
      if (rule_.nodes[i].op != Op::kBitcast) continue;
      const Type source = typing[rule_.nodes[i].sources[0]];
      if (source.bits != typing[i].bits || source.kind == typing[i].kind) return false;
    }
    return true;
  }

  Result<std::vector<Typing>> enumerate() const {
    std::vector<Typing> typings = {Typing(allowed_.size())};
    for (int root = 0; root < std::ssize(allowed_); ++root) {
      if (classes_.find(root) != root) continue;
      std::vector<Typing> extended;
      for (const Typing& typing : typings) {
        for (size_t i = 0; i < kTypes.size(); ++i) {
          if ((allowed_[root] >> i & 1) != 0) extended.emplace_back(typing)[root] = kTypes[i];
        }
      }
      if (extended.size() > kMaxCombinations)
        return rule_.error_at(1, "too many combinations of widths; fix some with @");
      typings = std::move(extended);
    }
    // One of NIR's values is called a float if it, or a copy of it, is ever used as one.
    std::vector<bool> is_float(allowed_.size());
    for (const int node : floats_) is_float[kinds_.find(node)] = rule_.is_nir;
    for (Typing& typing : typings) {
      for (int i = 0; i < std::ssize(typing); ++i) typing[i] = typing[classes_.find(i)];
      for (int i = 0; i < std::ssize(typing); ++i) {
        if (is_float[kinds_.find(i)]) typing[i].kind = Kind::kFloat;
      }
    }
    std::erase_if(typings, [&](const Typing& typing) { return !casts_fit(typing); });
    if (typings.empty()) return rule_.error_at(1, "a bitcast must go between a float and an integer of one width");
    return typings;
  }

  const Rule& rule_;
  Classes classes_;
  Classes kinds_;  // In NIR: the nodes that are copies of each other.
  std::vector<TypeSet> allowed_;
  bool has_single_bits_;
  std::vector<int> integers_;
  std::vector<int> floats_;
  std::optional<Error> error_;
};

}  // namespace

std::string_view signature_of(Op op) {
  if (op == Op::kBallot) return "m:b";
  if (op == Op::kMbcnt) return "u:mu";
  if (op == Op::kQuadSwizzle || op == Op::kMaskedSwizzle) return "";
  const OpInfo& entry = info(op);
  if (entry.op_class == OpClass::kLane && entry.signature.empty()) return "m:";
  const bool is_allowed =
      std::ranges::contains(std::array{OpClass::kAlu, OpClass::kLane, OpClass::kSubgroup}, entry.op_class);
  return is_allowed ? entry.signature : "";
}

Shape source_shape(const Node& node, size_t index) {
  if (node.form == Node::Form::kVec) return {};
  return node.definition ? node.definition->parameters[index] : Shape::of(letter_of(node, index + 1));
}

Shape result_shape(const Node& node) {
  if (node.form == Node::Form::kVec) return {};
  return node.definition ? node.definition->result : Shape::of(letter_of(node, 0));
}

Result<> infer_types(Rule& rule) {
  Result<std::vector<Typing>> typings = infer_components(rule).and_then([&] { return Inference(rule).run(); });
  if (!typings) return std::unexpected(typings.error());
  // A formula may not fit a width, as a number may not.
  Result<> written;
  for (Typing& typing : *typings) {
    const Result<> fits = can_emit(rule, typing);
    if (fits) rule.typings.push_back(std::move(typing));
    if (written) written = fits;
  }
  return rule.typings.empty() ? written : Result<>();
}

}  // namespace lockstep::rules
