#include "smt/refine/matcher.h"

#include <algorithm>
#include <cmath>

#include "smt/refine/choices.h"
#include "smt/terms/rules.h"
#include "support/random.h"

namespace lockstep::smt {
namespace {

// Comparisons that depend on the path can multiply, so each goal gets only this many.
constexpr size_t kMaxCaseSteps = 20000;

bool is_selection(const Node& node) { return node.is(Prim::kIte) && node.width != 1; }

// These give one of their operands or a constant, sign aside, so they commute with rounding and with widening.
bool commutes_with_rounding(Prim prim) {
  return prim == Prim::kFNeg || prim == Prim::kFAbs || prim == Prim::kFSat || prim == Prim::kFMin ||
         prim == Prim::kFMax;
}

bool may_be_rounded(const Terms& terms, const Node& node) {
  if (node.width != 32) return false;
  if (node.form == Form::kRelax || (may_narrow(node) && (node.form != Form::kPrim || gives_float(node.prim))))
    return true;
  return (node.is(Prim::kFSat) || node.is(Prim::kFNeg) || node.is(Prim::kFAbs)) &&
         may_be_rounded(terms, terms[node.args[0]]);
}

// A plain derivative may be the fine one or the coarse one.
bool picks_derivative(const Node& before, const Node& after) {
  if (before.form != Form::kCross) return false;
  const Op ours = before.crossing().op;
  const Op theirs = after.crossing().op;
  return (ours == Op::kDdx && (theirs == Op::kDdxFine || theirs == Op::kDdxCoarse)) ||
         (ours == Op::kDdy && (theirs == Op::kDdyFine || theirs == Op::kDdyCoarse));
}

}  // namespace

Term without_widening(const Terms& terms, Term term) {
  while (terms[term].is(Prim::kFConvert) && terms.width(terms[term].args[0]) < terms.width(term))
    term = terms[term].args[0];
  return term;
}

size_t Matcher::KeyHash::operator()(const std::array<Term, 4>& key) const {
  return mix((uint64_t{key[0]} << 32) | key[1], (uint64_t{key[2]} << 2) | key[3]);
}

Matcher::Matcher(Terms& terms, Solver& solver, Simulation& simulation, const Contract& contract, const Cone& before,
                 const Cone& after)
    : terms_(terms),
      solver_(solver),
      simulation_(simulation),
      contract_(contract),
      after_(after),
      candidates_(terms, simulation, before, after),
      resolver_(terms, [this](Rewriter& self, Term term) {
        const Node node = terms_[term];
        if (after_.contains(term) || node.is_constant()) return term;
        if (node.form == Form::kDecision || node.is(Prim::kIte)) return self.descend(term);
        const Term found = partner(term);
        if (found != kNoTerm) return found;
        return node.form == Form::kChoice || node.form == Form::kEither ? self(node.args[0]) : term;
      }) {}

bool Matcher::admits(Term before, Term after, Term path) {
  case_steps_ = 0;
  return admits(before, after, path, Leeway::kNone);
}

Term Matcher::peel(Term term, Term path, bool is_before) {
  while (true) {
    term = without_widening(terms_, term);
    const Node node = terms_[term];
    if (!is_selection(node)) return term;
    const Term condition = terms_.given(is_before ? resolve(node.args[0]) : node.args[0], path);
    if (condition > kTrue) return term;
    term = node.args[condition == kTrue ? 1 : 2];
  }
}

bool Matcher::admits(Term before, Term after, Term path, Leeway leeway) {
  if (before == after || path == kFalse) return true;
  before = peel(before, path, true);
  after = peel(after, path, false);
  if (before == after || remembered(before, after, kTrue, leeway)) return true;
  return path != kTrue && ++case_steps_ < kMaxCaseSteps && remembered(before, after, path, leeway);
}

bool Matcher::remembered(Term before, Term after, Term path, Leeway leeway) {
  const std::array key = {before, after, path, static_cast<Term>(leeway)};
  const auto [entry, added] = known_.try_emplace(key, false);
  if (!added) return entry->second;
  terms_.budget().tick();
  terms_.budget().check_memory(known_.size() * 64);
  const bool holds = compare(before, after, path, leeway);
  return known_[key] = holds;
}

bool Matcher::compare(Term before, Term after, Term path, Leeway leeway) {
  const Node b = terms_[before];
  const Node a = terms_[after];
  if (b.form == Form::kChoice) return true;
  if (b.width == 1 || a.width == 1) {
    if (b.width != a.width) return false;
    if (terms_.implies(path, terms_.equal(resolve(before), after))) return true;
    if (b.form != Form::kDecision) return compare_atom(before, after, path);
    if (a.form != Form::kDecision) return false;
    return std::ranges::equal(b.args, a.args, [&](Term x, Term y) { return admits(x, y, path, Leeway::kNone); });
  }
  if (a.is_constant() && as_constant(before, a, leeway)) return true;
  if (a.is_constant() && a.width >= 16 && (b.is(Prim::kFNeg) || (b.is(Prim::kFAbs) && a.value < sign_bit(a.width)))) {
    if (admits(b.args[0], terms_.op(Prim::kFNeg, after), path, leeway)) return true;
    if (b.is(Prim::kFAbs) && admits(b.args[0], after, path, leeway)) return true;
  }
  if (b.is_constant() && a.is(Prim::kFNeg) && b.width >= 16)
    return admits(terms_.op(Prim::kFNeg, before), a.args[0], path, leeway);
  if (is_selection(b) || is_selection(a)) {
    if (by_cases(before, after, path, leeway)) return true;
  }
  if (b.form == Form::kRelax) return admits(b.args[0], after, path, Leeway::kRounded);
  if (may_be_rounded(terms_, b)) leeway = Leeway::kRounded;
  const bool saturates_again =
      a.is(Prim::kFSat) && is_saturated(terms_, before) && (!may_narrow(a) || leeway == Leeway::kRounded);
  if (saturates_again && admits(before, a.args[0], path, leeway)) return true;
  if (by_precision(before, after, path, leeway) || same_operation(b, a, path, leeway)) return true;
  if (const Term operand = without_identity(terms_, before); operand != kNoTerm && admits(operand, after, path, leeway))
    return true;
  return path == kTrue && contract_.algebraic && by_algebra(before, after);
}

bool Matcher::compare_atom(Term before, Term after, Term path) {
  const Node b = terms_[before];
  if (after <= kTrue && as_constant(before, terms_[after], Leeway::kNone)) return true;
  if (b.form == Form::kEither) return by_precision(before, after, path, Leeway::kNone);
  return same_operation(b, terms_[after], path, Leeway::kNone) ||
         (path == kTrue && contract_.algebraic && by_algebra(before, after));
}

bool Matcher::by_cases(Term before, Term after, Term path, Leeway leeway) {
  const Node b = terms_[before];
  const Node a = terms_[after];
  if (!is_selection(b)) {
    return admits(before, a.args[1], terms_.both(path, a.args[0]), leeway) &&
           admits(before, a.args[2], terms_.both(path, terms_.negate(a.args[0])), leeway);
  }
  const Term condition = resolve(b.args[0]);
  if (is_selection(a) && condition != a.args[0] && path != kTrue && admits(b.args[0], a.args[0], path, Leeway::kNone)) {
    return admits(b.args[1], a.args[1], terms_.both(path, a.args[0]), leeway) &&
           admits(b.args[2], a.args[2], terms_.both(path, terms_.negate(a.args[0])), leeway);
  }
  return admits(b.args[1], after, terms_.both(path, condition), leeway) &&
         admits(b.args[2], after, terms_.both(path, terms_.negate(condition)), leeway);
}

bool Matcher::as_constant(Term before, const Node& after, Leeway leeway) {
  const int width = terms_.width(before);
  const auto convert = [](uint64_t bits, int from, int to) {
    return from == to ? bits : compute(Prim::kFConvert, to, from, bits);
  };
  const bool may_round = contract_.precision && leeway == Leeway::kRounded && width == 32;
  if (width != after.width && std::min<int>(width, after.width) < 16) return false;
  const int wide = std::max<int>(width, after.width);
  const uint64_t wanted = convert(after.value, after.width, wide);
  for (const bool narrowed : {false, true}) {
    const std::optional<uint64_t> value = ground_value(terms_, before, narrowed);
    if (!value || (narrowed && !contract_.precision)) return false;
    if (width == after.width && is_arithmetic_result(terms_, before) == kTrue && std::isnan(to_double(*value, width))) {
      return std::isnan(to_double(after.value, width));
    }
    if (convert(*value, width, wide) == wanted || (may_round && convert(round_to_half(*value), 32, wide) == wanted))
      return true;
  }
  return false;
}

bool Matcher::by_precision(Term before, Term after, Term path, Leeway leeway) {
  const Node b = terms_[before];
  const Node a = terms_[after];
  const auto holds = [&](Term x, Term y, Leeway how = Leeway::kNone) { return admits(x, y, path, how); };
  if (a.form == Form::kEither) {
    if (b.form == Form::kEither && holds(b.args[0], a.args[0]) && holds(b.args[1], a.args[1])) return true;
    if (holds(before, a.args[0]) && holds(before, a.args[1])) return true;
  }
  if (b.form == Form::kEither) return holds(b.args[0], after) || (contract_.precision && holds(b.args[1], after));
  if (contract_.precision && b.is(Prim::kFConvert) && may_narrow(b) && holds(b.args[0], after, Leeway::kRounded))
    return true;
  if (a.form == Form::kRelax) return leeway == Leeway::kRounded && holds(before, a.args[0], leeway);
  if (!contract_.precision) return false;
  // A widened value is never denormal.
  if (a.is(Prim::kFFlush) && terms_.width(without_widening(terms_, a.args[0])) < a.width &&
      holds(before, a.args[0], leeway))
    return true;
  if (!a.is(Prim::kFConvert) || a.width != 16 || terms_.width(a.args[0]) != 32) return false;
  if (leeway == Leeway::kRounded && holds(before, a.args[0], leeway)) return true;
  const bool is_loose_half = b.width == 16 && b.form == Form::kPrim && (b.permissions & kMayRewrite) != 0;
  return is_loose_half && same_operation(b, terms_[a.args[0]], path, Leeway::kWider);
}

bool Matcher::widths_allowed(const Node& before, const Node& after, Leeway leeway) const {
  const bool by_source = before.form == Form::kPrim && takes_float(before.prim) && !gives_float(before.prim);
  const int from = by_source ? terms_.width(before.args[0]) : before.width;
  const int to = by_source ? terms_.width(after.args[0]) : after.width;
  if (by_source && before.width != after.width) return false;
  if (from == to) return true;
  if (before.form == Form::kPrim &&
      (commutes_with_rounding(before.prim) || (by_source && before.prim != Prim::kFExponent)))
    return true;
  if (!contract_.precision) return false;
  if (from == 32 && to == 16) return may_narrow(before) || (before.is(Prim::kFFlush) && leeway == Leeway::kRounded);
  const bool may_widen = (before.permissions & kMayRewrite) != 0 || before.is(Prim::kFFlush);
  return from == 16 && to == 32 && leeway == Leeway::kWider && may_widen;
}

bool Matcher::same_operation(const Node& before, const Node& after, Term path, Leeway leeway) {
  if (before.form != after.form || before.prim != after.prim || before.args.empty() ||
      before.args.size() != after.args.size())
    return false;
  if (before.form != Form::kPrim && before.value != after.value && !picks_derivative(before, after)) return false;
  if ((after.permissions & ~before.permissions) != 0 || !widths_allowed(before, after, leeway)) return false;
  if (before.form == Form::kCross) return same_crossing(before, after);
  const bool on_floats = before.form == Form::kPrim && takes_float(before.prim);
  Leeway below = Leeway::kNone;
  if (on_floats && (commutes_with_rounding(before.prim) || before.prim == Prim::kFFlush)) below = leeway;
  if (on_floats && leeway == Leeway::kWider && before.width < after.width) below = leeway;
  if (on_floats && may_narrow(before) && before.prim != Prim::kFConvert) below = Leeway::kRounded;
  const auto operands = [&](std::span<const Term> theirs) {
    for (size_t i = 0; i < theirs.size(); ++i) {
      const bool is_float = on_floats && !(before.prim == Prim::kFLdexp && i == 1);
      if (!is_float && terms_.width(before.args[i]) != terms_.width(theirs[i])) return false;
      if (!admits(before.args[i], theirs[i], path, is_float ? below : Leeway::kNone)) return false;
    }
    return true;
  };
  if (before.form != Form::kPrim || !is_commutative(before.prim)) return operands(after.args);
  std::vector<Term> theirs(after.args.begin(), after.args.end());
  const auto alike = [&](Term x, Term y) { return x == y || candidates_.alike(x, y); };
  const bool in_order = before.args[0] == theirs[0] || before.args[1] == theirs[1] ||
                        alike(before.args[0], theirs[0]) || alike(before.args[1], theirs[1]);
  if (!in_order) std::swap(theirs[0], theirs[1]);
  for (int attempt = 0; attempt < (before.prim == Prim::kFFma ? 4 : 2); ++attempt) {
    if (operands(theirs)) return true;
    std::swap(theirs[0], theirs[1]);
    if (attempt == 1 && before.prim == Prim::kFFma) {
      for (const int i : {0, 1}) theirs[i] = terms_.op(Prim::kFNeg, theirs[i]);
    }
  }
  return false;
}

// The operand counts in every lane of the mask, so this lane's path is of no use. A derivative is undefined unless its
// whole quad is active, so AFTER may have more lanes there.
bool Matcher::same_crossing(const Node& before, const Node& after) {
  const Crossing::Kind kind = before.crossing().kind;
  const Term mask = resolve(before.args[2]);
  const bool needs_quad = kind == Crossing::Kind::kQuad || kind == Crossing::Kind::kDerivative;
  if (before.args[1] != after.args[1] ||
      (mask != after.args[2] && !(needs_quad && terms_.implies(mask, after.args[2]))))
    return false;
  return admits(before.args[0], after.args[0], kTrue, Leeway::kNone) &&
         admits(before.args[3], after.args[3], mask, may_narrow(before) ? Leeway::kRounded : Leeway::kNone);
}

Term Matcher::partner(Term before) {
  if (after_.contains(before)) return before;
  const auto [entry, added] = partners_.try_emplace(before, kNoTerm);
  if (!added) return entry->second;
  const Term found = find_partner(before);
  return partners_[before] = found;
}

Term Matcher::find_partner(Term before) {
  const Node node = terms_[before];
  // Anything would do for an undefined value, and a wrong guess here could not be taken back.
  if (node.is_constant() || (node.form == Form::kChoice && node.width != 1)) return kNoTerm;
  std::vector<Term> offers = candidates_.by_formula(before);
  std::ranges::stable_partition(offers, [&](Term offer) { return terms_[offer].form == node.form; });
  if (node.width == 1 && contract_.algebraic && is_fast(node)) {
    for (const Term offer : candidates_.by_samples(before)) offers.push_back(offer);
    offers.insert(offers.end(), {kFalse, kTrue});
  }
  for (const Term offer : offers) {
    if (node.form == Form::kChoice) {
      if (terms_[offer].form == Form::kChoice) return offer;
    } else if (node.width == 1 ? compare_atom(before, offer, kTrue) : admits(before, offer, kTrue, Leeway::kNone)) {
      return offer;
    }
  }
  const std::optional<uint64_t> value = ground_value(terms_, before, false);
  return value && node.width == 1 ? terms_.constant(1, *value) : kNoTerm;
}

}  // namespace lockstep::smt
