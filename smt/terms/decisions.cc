// Booleans as decision diagrams, and selections between values.
//
// The newest atom is on top, so that narrowing a path by one more condition is one step. An operation that takes too
// many steps gives a plain selection instead, which is then an atom itself.
#include <algorithm>

#include "smt/terms/terms.h"

namespace lockstep::smt {
namespace {

constexpr int kMaxSteps = 600;
constexpr uint32_t kDecideTag = UINT32_MAX - 1;
constexpr uint32_t kRestrictTag = UINT32_MAX - 2;

}  // namespace

Term Terms::top_atom(Term f) const { return nodes_[f].form == Form::kDecision ? nodes_[f].condition() : f; }

Term Terms::cofactor(Term f, Term atom, bool value) const {
  if (top_atom(f) != atom) return f;
  if (f == atom) return value ? kTrue : kFalse;
  return nodes_[f].arm(value);
}

Term Terms::decision(Term atom, Term high, Term low) {
  if (high == low) return high;
  if (high == kTrue && low == kFalse) return atom;
  const std::array args = {atom, high, low};
  return make({.form = Form::kDecision, .width = 1, .args = args});
}

Term Terms::decide(Term f, Term g, Term h, int& steps) {
  if (g == f) g = kTrue;
  if (h == f) h = kFalse;
  if (f == kTrue || g == h) return g;
  if (f == kFalse) return h;
  if (g == kTrue && h == kFalse) return f;
  const Key key = {kDecideTag, f, g, h};
  if (const std::optional<Term> found = memo_.find(key)) return *found;
  if (--steps < 0) return kNoTerm;
  const Term atom = std::max({top_atom(f), top_atom(g), top_atom(h)});
  std::array<Term, 2> sides{};
  for (const bool value : {false, true}) {
    sides[value] = decide(cofactor(f, atom, value), cofactor(g, atom, value), cofactor(h, atom, value), steps);
    if (sides[value] == kNoTerm) return kNoTerm;
  }
  const Term result = decision(atom, sides[1], sides[0]);
  // A side that gave up may have brought a newer atom, and then the order no longer holds; that only costs sharing.
  return memo_.set(key, result);
}

Term Terms::ite(Term condition, Term a, Term b) {
  assert(width(condition) == 1 && width(a) == width(b));
  if (condition == kTrue || a == b) return a;
  if (condition == kFalse) return b;
  if (width(a) != 1) return select(condition, a, b);
  int steps = kMaxSteps;
  const Term result = decide(condition, a, b, steps);
  if (result != kNoTerm) return result;
  const std::array args = {condition, a, b};
  const Term plain = make({.form = Form::kPrim, .width = 1, .args = args});
  return memo_.set({kDecideTag, condition, a == condition ? kTrue : a, b == condition ? kFalse : b}, plain);
}

bool Terms::is_negative(Term condition) const {
  while (nodes_[condition].form == Form::kDecision) condition = nodes_[condition].otherwise();
  return condition == kTrue;
}

Term Terms::select(Term condition, Term a, Term b) {
  a = given(a, condition);
  const Term opposite = negate(condition);
  b = given(b, opposite);
  if (a == b) return a;
  for (const auto [when, inner, outer] : {std::array{condition, a, b}, std::array{opposite, b, a}}) {
    const Node node = nodes_[inner];
    if (!node.is(Prim::kIte)) continue;
    if (node.otherwise() == outer) return ite(both(when, node.condition()), node.then(), outer);
    if (node.then() == outer) return ite(both(when, negate(node.condition())), node.otherwise(), outer);
  }
  const std::array args = is_negative(condition) ? std::array{opposite, b, a} : std::array{condition, a, b};
  return make({.form = Form::kPrim, .width = nodes_[a].width, .args = args});
}

Term Terms::restrict(Term condition, Term care) {
  int steps = kMaxSteps;
  return restrict(condition, care, steps);
}

// Coudert and Madre's operator. Returning `f` itself is always right.
Term Terms::restrict(Term f, Term care, int& steps) {
  if (care <= kTrue || f <= kTrue) return f;
  if (f == care) return kTrue;
  const Key key = {kRestrictTag, f, care, 0};
  if (const std::optional<Term> found = memo_.find(key)) return *found;
  if (--steps < 0) return f;
  const Term atom = std::max(top_atom(f), top_atom(care));
  const Term care_high = cofactor(care, atom, true);
  const Term care_low = cofactor(care, atom, false);
  Term result = kNoTerm;
  if (care_high == kFalse || care_low == kFalse) {
    const bool value = care_low == kFalse;
    result = restrict(cofactor(f, atom, value), value ? care_high : care_low, steps);
  } else if (top_atom(f) != atom) {
    result = restrict(f, any(care_high, care_low), steps);
  } else {
    const Term high = restrict(cofactor(f, atom, true), care_high, steps);
    result = ite(atom, high, restrict(cofactor(f, atom, false), care_low, steps));
  }
  return memo_.set(key, result);
}

Term Terms::given(Term term, Term path) {
  if (path == kTrue) return term;
  if (width(term) == 1) {
    if (implies(path, term)) return kTrue;
    return excludes(path, term) ? kFalse : term;
  }
  while (nodes_[term].is(Prim::kIte)) {
    const Term condition = given(nodes_[term].condition(), path);
    if (condition > kTrue) break;
    term = nodes_[term].arm(condition == kTrue);
  }
  return term;
}

}  // namespace lockstep::smt
