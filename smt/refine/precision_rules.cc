// The matcher's rules for values that may be held in 16 bits; docs/precision.md says which those are.
#include <algorithm>

#include "smt/refine/matcher.h"
#include "smt/terms/rules.h"

namespace lockstep::smt {

bool Matcher::by_precision(const Claim& claim) {
  if (by_integer_width(claim)) return true;
  if (terms_[claim.before].form == Form::kEither) return false;
  return by_full_width_operand(claim) || by_dropped_narrowing(claim) || by_idle_flush(claim) || by_rounding(claim) ||
         by_wider_evaluation(claim);
}

// Integer width: a kEither is one of its two options. Each of AFTER's must be admitted, and any of BEFORE's may do it.
// Taking the narrow one for good is what the precision contract allows.
bool Matcher::by_integer_width(const Claim& claim) {
  const Node before = terms_[claim.before];
  const Node after = terms_[claim.after];
  const auto exactly = [&](Term b, Term a) { return holds({b, a, claim.path}); };
  if (after.form == Form::kEither) {
    if (before.form == Form::kEither && exactly(before.full(), after.full()) &&
        exactly(before.narrow(), after.narrow()))
      return true;
    if (exactly(claim.before, after.full()) && exactly(claim.before, after.narrow())) return true;
  }
  return before.form == Form::kEither &&
         (exactly(before.full(), claim.after) || (contract_.precision && exactly(before.narrow(), claim.after)));
}

// Full-width operand: BEFORE may evaluate an operand of a sum in 32 bits, after which the two sums fold into one.
bool Matcher::by_full_width_operand(const Claim& claim) {
  constexpr size_t kMaxOptions = 3;
  const auto is_arithmetic = [&](Term term) { return terms_[term].is(Prim::kAdd) || terms_[term].is(Prim::kMul); };
  if (!is_arithmetic(claim.before) || !terms_[claim.before].has(kHasPermission)) return false;
  std::vector<Term> options;
  const auto settle = [&](Term chosen) {
    return Rewriter(terms_, [&](Rewriter& self, Term term) {
      if (term == chosen) return terms_[term].full();
      if (chosen == kNoTerm && terms_[term].form == Form::kEither) options.push_back(term);
      return is_arithmetic(term) ? self.descend(term) : term;
    })(claim.before);
  };
  settle(kNoTerm);
  options.resize(std::min(options.size(), kMaxOptions));
  return std::ranges::any_of(options, [&](Term option) { return holds(claim.of(settle(option), claim.after)); });
}

// Dropped narrowing: an f2fmp stands for its operand, rounded or not, since a later pass may take it out again.
// An f2f16 is what the shader asked for, and lacks the permission.
bool Matcher::by_dropped_narrowing(const Claim& claim) {
  const Node before = terms_[claim.before];
  return contract_.precision && before.is(Prim::kFConvert) && may_narrow(before) &&
         holds({before.operand(), claim.after, claim.path, Tolerance::kRounded});
}

// Idle flush: the least f16 is a normal f32, and the least f32 a normal f64.
// So a widened value is never denormal, and AFTER's flush of one does nothing.
bool Matcher::by_idle_flush(const Claim& claim) {
  const Node after = terms_[claim.after];
  return contract_.precision && after.is(Prim::kFFlush) &&
         terms_.width(without_widening(terms_, after.operand())) < after.width &&
         holds(claim.of(claim.before, after.operand()));
}

// Rounding: the user of this value lets it be rounded to 16 bits, and AFTER rounds it or leaves that open.
// What is below may be rounded as well, since rounding twice is rounding once.
bool Matcher::by_rounding(const Claim& claim) {
  const Node after = terms_[claim.after];
  const bool rounds =
      contract_.precision && after.is(Prim::kFConvert) && after.width == 16 && terms_.width(after.operand()) == 32;
  return claim.tolerance == Tolerance::kRounded && (rounds || after.form == Form::kRelax) &&
         holds(claim.of(claim.before, after.operand()));
}

// Wider evaluation: 16-bit operations without NoContraction may keep more bits in between and be rounded once, as in a
// fused operation. AFTER must end in that rounding, and do the same operations below it.
bool Matcher::by_wider_evaluation(const Claim& claim) {
  const Node before = terms_[claim.before];
  const Node after = terms_[claim.after];
  return contract_.precision && before.width == 16 && before.form == Form::kPrim &&
         permits(before.permissions, kMayRewrite) && after.is(Prim::kFConvert) && after.width == 16 &&
         terms_.width(after.operand()) == 32 &&
         by_same_operation({claim.before, after.operand(), claim.path, Tolerance::kWider});
}

// Whether one operation may run at AFTER's width in place of BEFORE's. One that only compares or picks gives the same
// value at any width that holds its operands. Any other rounds, and needs leave to do so in fewer bits or in more.
bool Matcher::widths_allowed(const Node& before, const Node& after, Tolerance tolerance) const {
  const bool by_source = before.form == Form::kPrim && takes_float(before.prim) && !gives_float(before.prim);
  const int from = by_source ? terms_.width(before.source()) : before.width;
  const int to = by_source ? terms_.width(after.source()) : after.width;
  if (by_source && before.width != after.width) return false;
  if (from == to) return true;
  if (before.form == Form::kPrim &&
      (commutes_with_rounding(before.prim) || (by_source && before.prim != Prim::kFExponent)))
    return true;
  if (!contract_.precision) return false;
  if (from == 32 && to == 16)
    return may_narrow(before) || (before.is(Prim::kFFlush) && tolerance == Tolerance::kRounded);
  const bool may_widen = permits(before.permissions, kMayRewrite) || before.is(Prim::kFFlush);
  return from == 16 && to == 32 && tolerance == Tolerance::kWider && may_widen;
}

}  // namespace lockstep::smt
