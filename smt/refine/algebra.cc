// The algebraic contract: where BEFORE's operations permit it, AFTER may be a formula that is equal over the reals, if
// it comes from BEFORE's by the steps that smt/refine/direction.h allows.
#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "smt/refine/choices.h"
#include "smt/refine/direction.h"
#include "smt/refine/matcher.h"

namespace lockstep::smt {
namespace {

constexpr uint32_t kRealEffort = 400000;
constexpr size_t kMaxRegion = 600;

// Operations that have the same meaning over the reals whatever their permissions.
bool is_transparent(const Terms& terms, Term term) {
  const Node node = terms[term];
  if (node.is_constant()) return node.width == 1 || std::isfinite(to_double(node.value, node.width));
  return node.branches() || node.is(Prim::kFNeg) || node.is(Prim::kFAbs) || without_widening(terms, term) != term;
}

Node unsigned_top(const Terms& terms, Term term) {
  Node top = terms[term];
  while (top.is(Prim::kFNeg) || top.is(Prim::kFAbs)) top = terms[top.operand()];
  return top;
}

// Visits the terms below `root`, going on only below those for which `expand` says so. Fails on a large region.
template <typename Expand>
bool walk(const Terms& terms, Term root, Expand expand) {
  std::unordered_set<Term> seen = {root};
  for (std::vector<Term> pending = {root}; !pending.empty() && seen.size() < kMaxRegion;) {
    const Term term = pending.back();
    pending.pop_back();
    if (!expand(term)) continue;
    for (const Term arg : terms[term].args) {
      if (seen.insert(arg).second) pending.push_back(arg);
    }
  }
  return seen.size() < kMaxRegion;
}

// Whether a selection is a minimum, a maximum, a clamp or an absolute value written by hand. Any other may be moving
// integers, or floats whose bits count.
bool selects_what_it_compares(Terms& terms, Term term) {
  std::unordered_set<Term> compared;
  std::vector<Term> arms;
  const auto magnitude = [&](Term t) { return terms.op(Prim::kFAbs, t); };
  const bool small = walk(terms, term, [&](Term at) {
    const Node node = terms[at];
    if (node.branches()) {
      for (const Term arm : node.args.subspan(1)) {
        if (node.width != 1 && !terms[arm].is(Prim::kIte)) arms.push_back(arm);
      }
      return true;
    }
    if (node.width != 1 || !is_fast(node)) return false;
    for (const Term arg : node.args) compared.insert(magnitude(arg));
    return false;
  });
  return small && !std::ranges::all_of(arms, [&](Term arm) { return terms[arm].is_constant(); }) &&
         std::ranges::all_of(arms, [&](Term arm) { return compared.contains(magnitude(arm)); });
}

}  // namespace

// Only on every path: the reals know nothing of a path's conditions. The simulation merely saves hopeless queries.
bool Matcher::by_algebra(const Claim& claim) {
  if (claim.path != kTrue || !contract_.algebraic) return false;
  const Term before = claim.before;
  const Term after = claim.after;
  const Node top = unsigned_top(terms_, before);
  const bool selects = top.is_selection() && selects_what_it_compares(terms_, before);
  if (!selects && !(is_real_operation(top) && permits(top.permissions, kMayReassociate))) return false;
  if (!simulation_.resemble(before, after)) return false;
  if ((!selects && by_regrouping(before, after)) || by_common_factor(before, after)) return true;
  if (!selects && !is_fast(top)) return false;
  return by_real_identity(before, after, true) || by_real_identity(before, after, false);
}

// Real identity: only operations of BEFORE that may be rewritten and that ignore Inf and NaN are read as reals, and all
// else is an atom that AFTER must have too. AFTER's own may not be narrower, or narrow where one of BEFORE's may not.
// With `cut`, a part of BEFORE that AFTER still has is an atom, which keeps the question small.
bool Matcher::by_real_identity(Term before, Term after, bool cut) {
  std::unordered_set<Term> within_after;
  walk(terms_, after, [&](Term term) {
    within_after.insert(term);
    const Node node = terms_[term];
    return is_transparent(terms_, term) || is_real_operation(node) || node.is(Prim::kFConvert) ||
           node.form == Form::kRelax;
  });

  std::unordered_set<Term> guarded;
  walk(terms_, before, [&](Term term) {
    const Node node = terms_[term];
    const bool guards =
        node.form == Form::kPrim && (picks(node.prim) || is_float_comparison(node.prim) || node.is(Prim::kFAbs));
    for (const Term arg : guards ? node.args : std::span<const Term>()) {
      if (is_float_comparison(node.prim) ? is_nonlinear(terms_, arg) : may_round_out_of_range(terms_, arg))
        guarded.insert(arg);
    }
    return is_transparent(terms_, term) || is_fast(node) || node.form == Form::kRelax;
  });

  RealExpression left{before, {}};
  std::unordered_set<Term> shared;
  Permissions common = UINT16_MAX;  // The permissions that all of BEFORE's operations have.
  int widest = 0;
  bool was_cut = false;
  const bool small = walk(terms_, before, [&](Term term) {
    const Node node = terms_[term];
    const bool opens =
        (is_transparent(terms_, term) || is_fast(node) || node.form == Form::kRelax) && !guarded.contains(term);
    const Term twin = term == before || node.is_constant() || (opens && !cut) ? kNoTerm : partner(term);
    const bool keeps = twin != kNoTerm && within_after.contains(twin) &&
                       (is_fast(node) || node.is(Prim::kIte) || node.form == Form::kRelax);
    if ((opens && !keeps) || (node.form == Form::kChoice && twin == kNoTerm)) {
      if (is_fast(node)) {
        common &= node.permissions;
        widest = std::max(widest, terms_.width(node.source()));
      }
      return true;
    }
    was_cut = was_cut || opens;
    const bool usable = twin != kNoTerm && (node.width != 1 || terms_[twin].form != Form::kDecision);
    shared.insert(left.atoms[term] = without_widening(terms_, usable ? twin : term));
    return false;
  });
  if (!small || widest == 0 || (cut && !was_cut)) return false;

  // Under a selection that only moves values, AFTER may choose differently, but not round.
  const bool only_selects = !is_fast(unsigned_top(terms_, before));
  const bool may_narrow = (common & kMayNarrow) != 0 && !only_selects;
  RealExpression right{after, {}};
  const bool fits = walk(terms_, after, [&](Term term) {
    const Node node = terms_[term];
    bool opens = is_transparent(terms_, term) || (node.form == Form::kRelax && may_narrow);
    if (node.is(Prim::kFConvert))
      opens = opens || (may_narrow && contract_.precision && terms_.width(node.source()) == 32);
    if (is_real_operation(node)) {
      const int width = terms_.width(node.source());
      const bool rounds = is_field_operation(node.prim);
      opens = (width >= widest || (may_narrow && contract_.precision && widest == 32)) &&
              ((node.permissions & kMayNarrow) == 0 || may_narrow) && !(rounds && only_selects);
    }
    if (node.width == 1 && is_real_operation(node)) {
      const auto is_new_product = [&](Term arg) {
        return is_nonlinear(terms_, arg) && !shared.contains(without_widening(terms_, arg));
      };
      opens = opens && std::ranges::none_of(node.args, is_new_product);
    }
    if (opens && !shared.contains(term) && !parts_lanes({before, term})) return true;
    right.atoms[term] = term;
    return false;
  });
  return fits && adds_no_cancellation(terms_, left, right) && solver_.equal_as_reals(left, right, kRealEffort);
}

}  // namespace lockstep::smt
