// Chains of sums or of products that AFTER has regrouped, fused, or folded the constants of.
//
// This needs no solver, and it covers what an identity of the reals does not: a folded constant is rounded. AFTER's
// constant must be exactly what folding BEFORE's gives in some order. Regrouping and fusing keep Inf, NaN and the sign
// of zero, overflow aside, so they are allowed even where those count.
#include <algorithm>
#include <cmath>
#include <set>

#include "smt/refine/matcher.h"

namespace lockstep::smt {
namespace {

constexpr size_t kMaxOperands = 1024;
constexpr size_t kMaxConstants = 6;

struct Chain {
  struct Link {
    Term term;
    bool inverted;  // Subtracted, or divided by.
    bool operator==(const Link&) const = default;
  };
  std::vector<Link> operands;
  std::vector<Link> constants;
  bool negative = false;  // Of a product.
  bool fuses = false;
};

class Flattener {
 public:
  // BEFORE's links must have all of `permissions`, and AFTER's no others.
  Flattener(Terms& terms, Prim prim, Permissions permissions, bool is_before)
      : terms_(terms), prim_(prim), permissions_(permissions), is_before_(is_before) {}

  Chain run(Term term) {
    add(term, false);
    return std::move(chain_);
  }

 private:
  void add(Term term, bool inverted) {
    const Node node = terms_[term];
    const bool sums = prim_ == Prim::kFAdd;
    const bool may_invert = permits(permissions_, kMayIgnoreSpecials);
    // The accuracy of an fma or a quotient adds nothing to what regrouping permits.
    const int surplus = is_before_ ? permissions_ & ~node.permissions : node.permissions & ~permissions_;
    const bool usable =
        chain_.operands.size() + chain_.constants.size() < kMaxOperands && (surplus & ~kMayFollowFormula) == 0;
    if (node.is(Prim::kFNeg) && (may_invert || !sums)) {
      chain_.negative = chain_.negative != !sums;
      add(node.operand(), inverted != sums);
    } else if (usable && (node.is(prim_) ||
                          (!sums && may_invert && permits(permissions_, kMayUseReciprocal) && node.is(Prim::kFDiv)))) {
      add(node.left(), inverted);
      add(node.right(), inverted != node.is(Prim::kFDiv));
    } else if (usable && sums && permits(permissions_, kMayContract) && node.is(Prim::kFFma)) {
      chain_.fuses = true;
      add(terms_.apply(Prim::kFMul, node.width, node.left(), node.right(), kNoTerm, node.permissions), inverted);
      add(node.addend(), inverted);
    } else {
      (node.is_constant() ? chain_.constants : chain_.operands).push_back({term, inverted});
    }
  }

  Terms& terms_;
  Prim prim_;
  Permissions permissions_;
  bool is_before_;
  Chain chain_;
};

// Whether folding `constants` in some order, rounding at each step, gives `wanted`.
bool folds_to(const Terms& terms, Prim prim, int width, std::span<const Chain::Link> constants,
              std::optional<Chain::Link> wanted, bool ignores_sign) {
  if (constants.size() > kMaxConstants) return false;
  const bool sums = prim == Prim::kFAdd;
  const uint64_t identity = from_double(sums ? 0 : 1, width);
  if (constants.empty()) return !wanted;
  // For each subset, the values that stand for it, and those that stand for its inverse.
  std::vector<std::array<std::set<uint64_t>, 2>> folded(size_t{1} << constants.size());
  const auto note = [&](size_t subset, bool inverted, uint64_t bits) {
    const double value = to_double(bits, width);
    if (std::isfinite(value) && (sums || value != 0))
      folded[subset][inverted].insert(ignores_sign && value == 0 ? 0 : bits);
  };
  const auto undo = [&](uint64_t a, uint64_t b) {
    return compute(sums ? prim : Prim::kFDiv, width, width, a, sums ? b ^ sign_bit(width) : b);
  };
  for (size_t i = 0; i < constants.size(); ++i)
    note(size_t{1} << i, constants[i].inverted, terms[constants[i].term].value);
  for (size_t subset = 1; subset < folded.size(); ++subset) {
    for (size_t part = (subset - 1) & subset; part != 0; part = (part - 1) & subset) {
      for (const bool inverted : {false, true}) {
        for (const uint64_t a : folded[part][inverted]) {
          for (const uint64_t b : folded[subset ^ part][inverted])
            note(subset, inverted, compute(prim, width, width, a, b));
          for (const uint64_t b : folded[subset ^ part][!inverted]) note(subset, inverted, undo(a, b));
        }
      }
    }
    // A divisor may become a reciprocal, but a factor is never turned over and back.
    for (const uint64_t bits : folded[subset][1]) note(subset, false, undo(identity, bits));
    if (sums) {
      for (const uint64_t bits : folded[subset][0]) note(subset, true, undo(identity, bits));
    }
  }
  return wanted ? folded.back()[wanted->inverted].contains(terms[wanted->term].value)
                : folded.back()[0].contains(identity);
}

bool constants_agree(const Terms& terms, Prim prim, int width, Chain& before_chain, Chain& after_chain, bool may_drop) {
  const auto folds = [&] {
    if (after_chain.constants.empty())
      return before_chain.constants.empty() ||
             (may_drop && folds_to(terms, prim, width, before_chain.constants, std::nullopt, true));
    return after_chain.constants.size() == 1 &&
           folds_to(terms, prim, width, before_chain.constants, after_chain.constants[0], may_drop);
  };
  if (folds()) return true;
  std::erase_if(after_chain.constants, [&](Chain::Link kept) {
    const auto same = std::ranges::find(before_chain.constants, kept);
    if (same == before_chain.constants.end()) return false;
    before_chain.constants.erase(same);
    return true;
  });
  return folds();
}

}  // namespace

// Common factor: x * a + x * b is x * (a + b) by distribution, with the constants folded as a compiler folds them.
// For an infinite x one may be a NaN and the other not, so special values must not count.
bool Matcher::by_common_factor(Term before, Term after) {
  const Node top = terms_[before];
  if (!top.is(Prim::kFAdd) || !permits(top.permissions, kMayRewrite | kMayIgnoreSpecials) ||
      top.width != terms_.width(after))
    return false;
  std::array<Chain, 2> sides;
  Term factor = terms_.real(top.width, 0);
  for (const int i : {0, 1}) {
    sides[i] = Flattener(terms_, Prim::kFMul, top.permissions, true).run(top.args[i]);
    if (sides[i].constants.size() != 1 || sides[i].constants[0].inverted || sides[i].operands.size() != 1) return false;
    const Term constant = sides[i].constants[0].term;
    factor = terms_.op(Prim::kFAdd, factor, sides[i].negative ? terms_.op(Prim::kFNeg, constant) : constant);
  }
  if (sides[0].operands != sides[1].operands || sides[0].operands[0].inverted) return false;
  if (!terms_[factor].is_constant() || !std::isfinite(to_double(terms_[factor].value, top.width))) return false;
  const Term product =
      terms_.apply(Prim::kFMul, top.width, sides[0].operands[0].term, factor, kNoTerm, top.permissions);
  return holds({product, after});
}

// Regrouping: both are one sum, or one product, of the same operands, so they differ by association, commutation and
// fusion alone. Every link of BEFORE's chain has the permissions of its top, and no link of AFTER's has others.
bool Matcher::by_regrouping(Term before, Term after) {
  const Node top = terms_[before].is(Prim::kFNeg) ? terms_[terms_[before].operand()] : terms_[before];
  if (top.form != Form::kPrim || !is_field_operation(top.prim) || top.width != terms_.width(after)) return false;
  const Prim prim = top.prim == Prim::kFAdd || top.prim == Prim::kFFma ? Prim::kFAdd : Prim::kFMul;
  const Permissions permissions = top.permissions;
  assert(permits(permissions, kMayReassociate));
  Chain before_chain = Flattener(terms_, prim, permissions, true).run(before);
  Chain after_chain = Flattener(terms_, prim, permissions, false).run(after);
  // A quotient that may not be taken apart is its own only operand, and comparing that would go round in a circle.
  if (std::ranges::contains(before_chain.operands, before, &Chain::Link::term)) return false;
  if (before_chain.negative != after_chain.negative || before_chain.operands.size() != after_chain.operands.size())
    return false;
  for (const Chain::Link operand : before_chain.operands) {
    // A product is fused only if it permits that itself.
    const Node node = terms_[operand.term];
    const Node product = node.is(Prim::kFNeg) ? terms_[node.operand()] : node;
    if (after_chain.fuses && product.is(Prim::kFMul) && !permits(product.permissions, kMayContract)) return false;
    const auto matches = [&](Chain::Link other) {
      return operand.inverted == other.inverted && candidates_.alike(operand.term, other.term) &&
             holds({operand.term, other.term});
    };
    auto match = std::ranges::find(after_chain.operands, operand);
    if (match == after_chain.operands.end()) match = std::ranges::find_if(after_chain.operands, matches);
    if (match == after_chain.operands.end()) return false;
    after_chain.operands.erase(match);
  }
  return constants_agree(terms_, prim, terms_.width(before), before_chain, after_chain,
                         permits(permissions, kMayIgnoreSpecials));
}

}  // namespace lockstep::smt
