#include "passes/rules/typing.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "support/strings.h"

namespace lockstep::rules {
namespace {

constexpr std::array kTypes = {kI32, kF32, kI16, kF16, kI64, kF64, kI8, kBool, kMask};
constexpr size_t kMaxCombinations = 1024;

// A bit for each of kTypes.
using TypeSet = uint32_t;

TypeSet types_where(const auto& test) {
  TypeSet set = 0;
  for (size_t i = 0; i < kTypes.size(); ++i) set |= test(kTypes[i]) ? 1U << i : 0;
  return set;
}

TypeSet allowed_by(char letter, Op op) {
  const bool takes_mask =
      letter == 'm' || (letter == 'l' && op != Op::kVoteIeq) || (letter == 'i' && op == Op::kBitCount);
  return types_where([&](Type type) { return type == kMask ? takes_mask : letter_allows(letter, type); });
}

// Nodes that must have one type are merged into a class, which has the set of types that all of them allow.
class Inference {
 public:
  explicit Inference(const Rule& rule) : rule_(rule), parent_(rule.nodes.size()), allowed_(rule.nodes.size(), ~0U) {
    for (size_t i = 0; i < parent_.size(); ++i) parent_[i] = static_cast<int>(i);
  }

  Result<std::vector<Typing>> run() {
    for (size_t i = 0; i < rule_.nodes.size(); ++i) constrain(static_cast<int>(i));
    merge(rule_.right, rule_.left, "the two sides cannot have the same type");
    for (const int node : rule_.conditions) restrict(node, allowed_by('b', Op::kMov), "a condition must be a bool");
    for (const int node : rule_.finite) restrict(node, allowed_by('f', Op::kMov), "finite() takes a float");
    if (error_) return std::unexpected(*error_);
    return enumerate();
  }

 private:
  int find(int node) const { return parent_[node] == node ? node : find(parent_[node]); }

  void restrict(int node, TypeSet set, std::string_view message) {
    allowed_[find(node)] &= set;
    if (allowed_[find(node)] == 0 && !error_) error_ = rule_.error_at(rule_.nodes[node].column, message).error();
  }

  void merge(int node, int other, std::string_view message) {
    restrict(node, allowed_[find(other)], message);
    parent_[find(other)] = find(node);
  }

  void constrain(int index) {
    const Node& node = rule_.nodes[index];
    if (node.is_operation()) {
      constrain_operation(index);
    } else if (node.form == Node::Form::kLiteral) {
      const auto holds = [&](Type type) { return node.literal.bits(type).has_value(); };
      restrict(index, types_where(holds), "no type holds this number");
    } else {
      restrict(index, allowed_by('t', Op::kMov), "a variable cannot hold a whole mask");
      merge(index, rule_.variables[node.variable].node, "this variable has another type elsewhere");
    }
    if (node.width == 0) return;
    const auto is_that_wide = [&](Type type) { return type != kMask && type.bits == node.width; };
    restrict(index, types_where(is_that_wide), cat("this cannot be ", node.width, " bits wide"));
  }

  void constrain_operation(int index) {
    const Node& node = rule_.nodes[index];
    const std::string_view signature = signature_of(node.op);
    const std::string message = cat(info(node.op).name, " cannot take a value of this type");
    const auto is_word = [](Type type) { return type == kI32 || type == kI64; };
    const bool is_partial_mask = signature[0] == 'm' && node.width != 0;
    restrict(index, is_partial_mask ? types_where(is_word) : allowed_by(signature[0], node.op), message);
    if (node.reduction != Op::kMov)
      restrict(index, allowed_by(info(node.reduction).result_letter(), Op::kMov), message);

    int own = is_own_type(signature[0]) ? index : -1;
    for (size_t i = 0; i < node.sources.size(); ++i) {
      const char letter = signature[i + 2];
      restrict(node.sources[i], allowed_by(letter, node.op), message);
      if (!is_own_type(letter)) continue;
      if (own >= 0) merge(node.sources[i], own, message);
      own = node.sources[i];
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
    std::vector<Typing> typings = {Typing(parent_.size())};
    for (int root = 0; root < static_cast<int>(parent_.size()); ++root) {
      if (find(root) != root) continue;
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
    for (Typing& typing : typings) {
      for (size_t i = 0; i < typing.size(); ++i) typing[i] = typing[find(static_cast<int>(i))];
    }
    std::erase_if(typings, [&](const Typing& typing) { return !casts_fit(typing); });
    if (typings.empty()) return rule_.error_at(1, "a bitcast must go between a float and an integer of one width");
    return typings;
  }

  const Rule& rule_;
  std::vector<int> parent_;
  std::vector<TypeSet> allowed_;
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

Result<std::vector<Typing>> infer_typings(const Rule& rule) { return Inference(rule).run(); }

}  // namespace lockstep::rules
