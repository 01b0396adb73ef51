// The algebraic contract: where BEFORE's operations permit it, AFTER may be any formula that is equal over the reals.
#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "smt/refine/choices.h"
#include "smt/refine/matcher.h"

namespace lockstep::smt {
namespace {

constexpr uint32_t kRealEffort = 400000;
constexpr size_t kMaxRegion = 600;

bool is_real_operation(const Node& node) {
  return node.form == Form::kPrim && node.prim >= Prim::kFEq && node.prim <= Prim::kFSat && node.prim != Prim::kFSqrt;
}

// Operations that have the same meaning over the reals whatever their permissions.
bool is_transparent(const Terms& terms, Term term) {
  const Node node = terms[term];
  if (node.is_constant()) return node.width == 1 || std::isfinite(to_double(node.value, node.width));
  return node.form == Form::kDecision || node.is(Prim::kIte) || node.is(Prim::kFNeg) || node.is(Prim::kFAbs) ||
         without_widening(terms, term) != term;
}

Node unsigned_top(const Terms& terms, Term term) {
  Node top = terms[term];
  while (top.is(Prim::kFNeg) || top.is(Prim::kFAbs)) top = terms[top.args[0]];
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

// The operands of a chain of sums or of products, with an fma taken apart. `usable` says which links count.
template <typename Usable>
void flatten(Terms& terms, Term term, Prim prim, Usable usable, std::vector<Term>& out) {
  const Node node = terms[term];
  if (out.size() < kMaxRegion && node.is(prim) && usable(node)) {
    for (const Term arg : node.args) flatten(terms, arg, prim, usable, out);
  } else if (out.size() < kMaxRegion && prim == Prim::kFAdd && node.is(Prim::kFFma) && usable(node)) {
    out.push_back(terms.apply(Prim::kFMul, node.width, node.args[0], node.args[1], kNoTerm, node.permissions));
    flatten(terms, node.args[2], prim, usable, out);
  } else {
    out.push_back(term);
  }
}

}  // namespace

bool Matcher::by_algebra(Term before, Term after) {
  const Node top = unsigned_top(terms_, before);
  const bool selects = top.is(Prim::kIte) && terms_[top.args[0]].has(kHasPermission);
  if (!selects && !(is_real_operation(top) && (top.permissions & kMayRewrite) != 0)) return false;
  if (!simulation_.resemble(before, after)) return false;
  if (by_regrouping(before, after)) return true;
  if (!selects && !is_fast(top)) return false;
  const Term merged = selects ? before : merge_constants(terms_, before, after_);
  if (merged != before && admits(merged, after, kTrue, Leeway::kNone)) return true;
  return equal_as_reals(before, after, true) || equal_as_reals(before, after, false);
}

// Regrouping and fusing keep Inf, NaN and the sign of zero, overflow aside, so they are allowed where those count too.
bool Matcher::by_regrouping(Term before, Term after) {
  const Node b = terms_[before];
  const Node a = terms_[after];
  if (!b.is(Prim::kFAdd) && !b.is(Prim::kFMul) && !b.is(Prim::kFFma)) return false;
  const Prim prim = b.prim == Prim::kFMul ? Prim::kFMul : Prim::kFAdd;
  std::vector<Term> ours;
  std::vector<Term> theirs;
  flatten(terms_, before, prim, [&](const Node& node) { return node.permissions == b.permissions; }, ours);
  bool fuses = false;
  const auto within_permissions = [&](const Node& node) {
    fuses = fuses || node.prim == Prim::kFFma;
    return (node.permissions & ~b.permissions) == 0;
  };
  flatten(terms_, after, prim, within_permissions, theirs);
  if (a.width != b.width || ours.size() != theirs.size() || ours.size() > 32) return false;
  for (const Term operand : ours) {
    // A product is fused only if it permits that itself.
    const Node product = unsigned_top(terms_, operand);
    if (fuses && product.is(Prim::kFMul) && (product.permissions & kMayRewrite) == 0) return false;
    const auto match = std::ranges::find_if(theirs, [&](Term other) {
      return operand == other || (candidates_.alike(operand, other) && admits(operand, other, kTrue, Leeway::kNone));
    });
    if (match == theirs.end()) return false;
    theirs.erase(match);
  }
  return true;
}

// With `cut`, a part of BEFORE that AFTER still has is an atom, which keeps the question small.
bool Matcher::equal_as_reals(Term before, Term after, bool cut) {
  std::unordered_set<Term> within_after;
  walk(terms_, after, [&](Term term) {
    within_after.insert(term);
    const Node node = terms_[term];
    return is_transparent(terms_, term) || is_real_operation(node) || node.is(Prim::kFConvert) ||
           node.form == Form::kRelax;
  });

  RealExpression ours{before, {}};
  std::unordered_set<Term> shared;
  uint8_t common = 0xff;  // The permissions that all of BEFORE's operations have.
  int widest = 0;
  bool was_cut = false;
  const bool small = walk(terms_, before, [&](Term term) {
    const Node node = terms_[term];
    const bool opens = is_transparent(terms_, term) || is_fast(node) || node.form == Form::kRelax;
    const Term twin = term == before || node.is_constant() || (opens && !cut) ? kNoTerm : partner(term);
    const bool keeps = twin != kNoTerm && within_after.contains(twin) && (is_fast(node) || node.is(Prim::kIte));
    if ((opens && !keeps) || (node.form == Form::kChoice && twin == kNoTerm)) {
      if (is_fast(node)) {
        common &= node.permissions;
        widest = std::max(widest, terms_.width(node.args[0]));
      }
      return true;
    }
    was_cut = was_cut || opens;
    const bool usable = twin != kNoTerm && (node.width != 1 || terms_[twin].form != Form::kDecision);
    shared.insert(ours.atoms[term] = without_widening(terms_, usable ? twin : term));
    return false;
  });
  if (!small || widest == 0 || (cut && !was_cut)) return false;

  // Under a selection that only moves values, AFTER may choose differently, but not round.
  const bool only_selects = !is_fast(unsigned_top(terms_, before));
  const bool may_narrow = (common & kMayNarrow) != 0;
  RealExpression theirs{after, {}};
  const bool fits = walk(terms_, after, [&](Term term) {
    const Node node = terms_[term];
    bool opens = is_transparent(terms_, term) || (node.form == Form::kRelax && may_narrow);
    if (node.is(Prim::kFConvert))
      opens = opens || (may_narrow && contract_.precision && terms_.width(node.args[0]) == 32);
    if (is_real_operation(node)) {
      const int width = terms_.width(node.args[0]);
      const bool rounds = node.prim >= Prim::kFAdd && node.prim <= Prim::kFFma;
      opens = (width >= widest || (may_narrow && contract_.precision && widest == 32)) &&
              ((node.permissions & kMayNarrow) == 0 || may_narrow) && !(rounds && only_selects);
    }
    if (opens && !shared.contains(term)) return true;
    theirs.atoms[term] = term;
    return false;
  });
  return fits && solver_.equal_as_reals(ours, theirs, kRealEffort);
}

}  // namespace lockstep::smt
