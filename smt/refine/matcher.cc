// The walk: which rules are tried on a claim and in what order, and what is remembered.
#include "smt/refine/matcher.h"

#include <algorithm>

#include "smt/refine/choices.h"
#include "smt/terms/rules.h"
#include "support/random.h"

namespace lockstep::smt {
namespace {

// Comparisons that depend on the path can multiply, so each goal gets only this many.
constexpr size_t kMaxCaseSteps = 20000;

// Whether BEFORE itself may round this value to 16 bits. Rounding twice is rounding once, so its user may then too.
bool may_be_rounded(const Terms& terms, const Node& node) {
  if (node.width != 32) return false;
  if (node.form == Form::kRelax || (may_narrow(node) && (node.form != Form::kPrim || gives_float(node.prim))))
    return true;
  return (node.is(Prim::kFSat) || node.is(Prim::kFNeg) || node.is(Prim::kFAbs)) &&
         may_be_rounded(terms, terms[node.operand()]);
}

}  // namespace

Term without_widening(const Terms& terms, Term term) {
  while (terms[term].is(Prim::kFConvert) && terms.width(terms[term].operand()) < terms.width(term))
    term = terms[term].operand();
  return term;
}

size_t Matcher::ClaimHash::operator()(const Claim& claim) const {
  return mix((uint64_t{claim.before} << 32) | claim.after,
             (uint64_t{claim.path} << 2) | static_cast<uint64_t>(claim.tolerance));
}

// Resolving settles BEFORE's choices in a condition: as AFTER has them where it has the atom, and otherwise as written.
// Either is something that BEFORE may do.
Matcher::Matcher(Terms& terms, Solver& solver, Simulation& simulation, const Contract& contract, const Cone& before,
                 const Cone& after, SubgroupSizes sizes)
    : terms_(terms),
      solver_(solver),
      simulation_(simulation),
      contract_(contract),
      sizes_(sizes),
      after_(after),
      candidates_(terms, simulation, before, after),
      resolver_(terms, [this](Rewriter& self, Term term) {
        const Node node = terms_[term];
        if (after_.contains(term) || node.is_constant()) return term;
        if (node.branches()) return self.descend(term);
        const Term found = partner(term);
        if (found != kNoTerm) return found;
        return node.form == Form::kChoice || node.form == Form::kEither ? self(node.plain()) : term;
      }) {}

bool Matcher::admits(Term before, Term after, Term path) {
  assert(terms_.width(path) == 1);
  case_steps_ = 0;
  return holds({before, after, path});
}

// Takes off what does not change the value on this path: widenings, and selections that the path decides.
Term Matcher::peel(Term term, Term path, bool is_before) {
  while (true) {
    term = without_widening(terms_, term);
    const Node node = terms_[term];
    if (!node.is_selection()) return term;
    const Term condition = terms_.given(is_before ? resolve(node.condition()) : node.condition(), path);
    if (condition > kTrue) return term;
    term = node.arm(condition == kTrue);
  }
}

// What holds on every path holds on this one, and that answer is worth more, so it is sought first.
bool Matcher::holds(Claim claim) {
  if (claim.before == claim.after || claim.path == kFalse) return true;
  claim.before = peel(claim.before, claim.path, true);
  claim.after = peel(claim.after, claim.path, false);
  if (claim.before == claim.after || remembered({claim.before, claim.after, kTrue, claim.tolerance})) return true;
  return claim.path != kTrue && ++case_steps_ < kMaxCaseSteps && remembered(claim);
}

// A claim counts as false while it is being looked at, so no proof rests on itself.
bool Matcher::remembered(const Claim& claim) {
  const auto [entry, added] = known_.try_emplace(claim, false);
  if (!added) return entry->second;
  terms_.budget().tick();
  terms_.budget().check_memory(known_.size() * 64);
  const bool result = compare(claim);
  return known_[claim] = result;
}

bool Matcher::compare(Claim claim) {
  const Node before = terms_[claim.before];
  // Undefined value: it may be anything, so also whatever AFTER has.
  if (before.form == Form::kChoice) return true;
  if (before.width == 1 || terms_.width(claim.after) == 1) return compare_conditions(claim);
  if (by_constant(claim)) return true;
  if (before.is_constant() && terms_[claim.after].is(Prim::kFNeg)) return by_sign_of_constant(claim);
  if (by_sign_of_constant(claim) || by_polynomial(claim) || by_cases(claim)) return true;
  // Relaxed value: it is its operand, rounded or not, and that is what the tolerance says.
  if (before.form == Form::kRelax) return holds({before.operand(), claim.after, claim.path, Tolerance::kRounded});
  if (may_be_rounded(terms_, before)) claim.tolerance = Tolerance::kRounded;
  return by_saturating_again(claim) || by_precision(claim) || by_same_operation(claim) || by_identity(claim) ||
         by_decided_pick(claim) || by_single_step(claim) || by_algebra(claim);
}

// Same condition: once BEFORE's atoms are resolved, the two are one boolean function on the path. Failing that, two
// decisions agree if their atoms and both their arms do.
bool Matcher::compare_conditions(const Claim& claim) {
  const Node before = terms_[claim.before];
  const Node after = terms_[claim.after];
  if (before.width != after.width) return false;
  if (terms_.implies(claim.path, terms_.equal(resolve(claim.before), claim.after))) return true;
  if (before.form != Form::kDecision) return compare_atom(claim.with(Tolerance::kNone));
  return after.form == Form::kDecision &&
         std::ranges::equal(before.args, after.args, [&](Term b, Term a) { return holds({b, a, claim.path}); });
}

bool Matcher::compare_atom(const Claim& claim) {
  assert(terms_.width(claim.before) == 1 && claim.tolerance == Tolerance::kNone);
  if (by_constant(claim)) return true;
  if (terms_[claim.before].form == Form::kEither) return by_integer_width(claim);
  return by_same_operation(claim) || by_algebra(claim);
}

Term Matcher::partner(Term before) {
  if (after_.contains(before)) return before;
  const auto [entry, added] = partners_.try_emplace(before, kNoTerm);
  if (!added) return entry->second;
  const Term found = find_partner(before);
  return partners_[before] = found;
}

// The candidates are only guesses: each is proved before it is returned.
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
    } else if (node.width == 1 ? compare_atom({before, offer}) : holds({before, offer})) {
      return offer;
    }
  }
  const std::optional<uint64_t> value = ground_value(terms_, before, false);
  return value && node.width == 1 ? terms_.constant(1, *value) : kNoTerm;
}

}  // namespace lockstep::smt
