// The matcher's rules for steps that one bit of a fast-math mask permits, or Vulkan's table of accuracies.
// Each rewrites BEFORE's last operation into something that it may be, and goes on from there.
#include <cmath>
#include <numbers>

#include "smt/refine/matcher.h"

namespace lockstep::smt {
namespace {

Term operation(Terms& terms, Prim prim, Permissions permissions, Term a, Term b = kNoTerm, Term c = kNoTerm) {
  return terms.apply(prim, terms.width(a), a, b, c, permissions);
}

}  // namespace

bool Matcher::by_single_step(const Claim& claim) {
  return contract_.algebraic && terms_[claim.before].form == Form::kPrim &&
         (by_fusion(claim) || by_reciprocal(claim) || by_formula(claim));
}

// Fusion: a sum and its product that both allow contraction may be one fma, which in Vulkan may be the two again.
// An fma whose accuracy is that of its formula, or that may be rewritten, may be split.
bool Matcher::by_fusion(const Claim& claim) {
  const Node before = terms_[claim.before];
  const Node after = terms_[claim.after];
  if (before.is(Prim::kFFma) && after.is(Prim::kFAdd) && permits(before.permissions, kMayFollowFormula)) {
    const Term product = operation(terms_, Prim::kFMul, before.permissions, before.left(), before.right());
    return by_same_operation(
        claim.of(operation(terms_, Prim::kFAdd, before.permissions, product, before.addend()), claim.after));
  }
  if (!before.is(Prim::kFAdd) || !after.is(Prim::kFFma)) return false;
  for (const auto [term, addend] :
       {std::array{before.left(), before.right()}, std::array{before.right(), before.left()}}) {
    const bool negated = terms_[term].is(Prim::kFNeg);
    const Node product = terms_[negated ? terms_[term].operand() : term];
    const Permissions common = before.permissions & product.permissions;
    if (!product.is(Prim::kFMul) || !permits(common, kMayContract)) continue;
    const Term factor = negated ? terms_.op(Prim::kFNeg, product.left()) : product.left();
    const Term fused = operation(terms_, Prim::kFFma, common | kMayFollowFormula, factor, product.right(), addend);
    if (by_same_operation(claim.of(fused, claim.after))) return true;
  }
  return false;
}

// Reciprocal: x / y may be x * (1 / y), which is what AllowRecip says.
bool Matcher::by_reciprocal(const Claim& claim) {
  const Node before = terms_[claim.before];
  if (!before.is(Prim::kFDiv) || !terms_[claim.after].is(Prim::kFMul) ||
      !permits(before.permissions, kMayUseReciprocal))
    return false;
  const Term inverse = operation(terms_, Prim::kFDiv, before.permissions, terms_.real(before.width, 1), before.right());
  const Node folded = terms_[inverse];
  if (folded.is_constant() && !std::isnormal(to_double(folded.value, folded.width))) return false;
  return by_same_operation(
      claim.of(operation(terms_, Prim::kFMul, before.permissions, before.left(), inverse), claim.after));
}

// Formula: "Precision of GLSL.std.450 Instructions" derives sqrt() from 1 / inversesqrt(), normalize() from
// x * inversesqrt(), and pow() from exp2(y * log2(x)). exp() and log() have the bounds of their base-two forms, and are
// those scaled by a rounded constant, which also takes leave to rewrite.
bool Matcher::by_formula(const Claim& claim) {
  const Node before = terms_[claim.before];
  const Permissions permitted = before.permissions;
  if (!permits(permitted, kMayFollowFormula) || (terms_[claim.after].is(before.prim) && !before.is(Prim::kFDiv)))
    return false;
  const auto make = [&](Prim prim, Term a, Term b = kNoTerm) { return operation(terms_, prim, permitted, a, b); };
  const auto number = [&](double value) { return terms_.real(before.width, value); };
  const Term x = before.source();
  const bool may_scale = permits(permitted, kMayRewrite);

  Term formula = kNoTerm;
  if (before.is(Prim::kFSqrt)) formula = make(Prim::kFDiv, number(1), make(Prim::kFRsq, x));
  if (before.is(Prim::kFPow)) formula = make(Prim::kFExp2, make(Prim::kFMul, before.right(), make(Prim::kFLog2, x)));
  if (before.is(Prim::kFExp) && may_scale)
    formula = make(Prim::kFExp2, make(Prim::kFMul, x, number(std::numbers::log2e)));
  if (before.is(Prim::kFLog) && may_scale)
    formula = make(Prim::kFMul, make(Prim::kFLog2, x), number(std::numbers::ln2));
  if (before.is(Prim::kFDiv)) {
    const Node root = terms_[before.right()];
    if (root.is(Prim::kFSqrt) && (permitted & ~root.permissions) == 0)
      formula = make(Prim::kFMul, x, make(Prim::kFRsq, root.operand()));
  }
  return formula != kNoTerm && holds(claim.of(formula, claim.after));
}

}  // namespace lockstep::smt
