#include "smt/questions.h"

#include <algorithm>

#include "smt/refine/choices.h"

namespace lockstep::smt {
namespace {

constexpr uint32_t kEffort = 500000;

bool is_impossible(ProofContext& context, Term condition) {
  const auto [entry, added] = context.impossible.try_emplace(condition, false);
  const Query query{.assertions = {condition}, .as_circuit = true, .effort = kEffort};
  if (added) entry->second = context.solver.solve(query) == Answer::kUnsatisfiable;
  return entry->second;
}

// With the index as an unknown, most clamps of one shader are the same question.
bool is_idle_clamp(ProofContext& context, Term clamped, Term index, Term bound) {
  Terms& terms = context.terms;
  const Term any_index = terms.call({"any_index"}, 32);
  const Term general = Rewriter(terms, [&](Rewriter& self, Term term) {
    if (term == index) return any_index;
    return term < index || terms[term].form == Form::kCross ? term : self.descend(term);
  })(clamped);
  // A selection that has unknowns of its own is no clamp.
  std::array cones = {Cone(terms), Cone(terms)};
  cones[0].add(general);
  for (const Term known : {any_index, bound}) cones[1].add(known);
  const auto is_own = [&](Term term) { return terms[term].form == Form::kCall && !cones[1].contains(term); };
  if (terms[general].has(kHasPermission) || std::ranges::any_of(cones[0].members(), is_own)) return false;
  Rewriter taint = make_taint(terms);
  const Term differs = terms.any(terms.negate(terms.equal(general, any_index)), taint(general));
  return is_impossible(context, terms.both(terms.below(any_index, bound), differs));
}

}  // namespace

void answer_questions(ProofContext& context, Subject& subject) {
  subject.is_idle_clamp = [&context](Term clamped, Term index, Term bound) {
    return is_idle_clamp(context, clamped, index, bound);
  };
  subject.is_impossible = [&context](Term condition) {
    return !std::ranges::contains(context.simulation(condition), 1) && is_impossible(context, condition);
  };
}

}  // namespace lockstep::smt
