#include "smt/refine/prover.h"

#include <algorithm>
#include <cmath>

#include "smt/refine/choices.h"
#include "smt/refine/counting.h"
#include "smt/refine/lane_axioms.h"
#include "smt/refine/lane_expansion.h"

namespace lockstep::smt {
namespace {

constexpr uint32_t kLocalEffort = 50000;
constexpr uint32_t kMergeEffort = 30000;

// Whether the model gave an abstracted operation a result that it cannot have.
bool model_errs(const Terms& terms, const Solver& solver, Term term) {
  const Node node = terms[term];
  std::array<uint64_t, 3> args{};
  for (size_t i = 0; i < node.args.size(); ++i) args[i] = solver.value(node.args[i]);
  const uint64_t right = compute(node.prim, node.width, terms.width(node.args[0]), args[0], args[1], args[2]);
  const uint64_t given = solver.value(term);
  const auto is_nan = [&](uint64_t bits) { return gives_float(node.prim) && std::isnan(to_double(bits, node.width)); };
  return right != given && !(is_nan(right) && is_nan(given));
}

Cone cone_of(const Terms& terms, std::span<const Term> roots) {
  Cone cone(terms);
  for (const Term root : roots) cone.add(root);
  return cone;
}

}  // namespace

Prover::Prover(Workshop& shop, std::span<const Goal> goals, std::span<const Term> facts, Term assumed, uint32_t effort)
    : shop_(shop),
      terms_(shop.terms),
      facts_(facts),
      assumed_(assumed),
      effort_(effort),
      before_(terms_),
      after_(terms_),
      matcher_(terms_, shop.solver, shop.simulation, shop.contract, before_, after_),
      quick_merger_(terms_, [this](Rewriter& self, Term term) { return merge(self, term, false); }),
      solver_merger_(terms_, [this](Rewriter& self, Term term) { return merge(self, term, true); }),
      settlers_{make_settler(terms_, after_, true), make_settler(terms_, after_, false)},
      taint_(make_taint(terms_)) {
  for (const Goal& goal : goals) {
    for (const Term term : {goal.guard, goal.before}) before_.add(term);
    for (const Term term : {goal.given, goal.after}) after_.add(term);
  }
}

bool Prover::matches(const Goal& original, Rewriter* merger) {
  const Goal goal = merger != nullptr ? merged(original, *merger) : original;
  const Term path = terms_.both(goal.given, matcher_.resolve(goal.guard));
  if (matcher_.admits(goal.before, goal.after, path)) return true;
  if (goal.after != kTrue) return false;
  // Undefined behaviour of AFTER that BEFORE has too.
  const std::span<const Term> facts = facts_.first(goal.facts);
  return std::ranges::contains(facts, terms_.negate(path)) || std::ranges::any_of(facts, [&](Term fact) {
           return terms_.excludes(path, matcher_.resolve(merger != nullptr ? (*merger)(fact) : fact));
         });
}

bool Prover::prove_by_structure(const Goal& goal) { return matches(goal, nullptr) || matches(goal, &quick_merger_); }

// Rewrites BEFORE into AFTER's terms wherever it admits them, from the leaves up.
Term Prover::merge(Rewriter& self, Term term, bool with_solver) {
  if (after_.contains(term)) return term;
  if (const Term product = as_counted_product(terms_, term); after_.contains(product)) return product;
  const auto as_partner = [&](Term t) {
    const Form form = terms_[t].form;
    const bool waits = form == Form::kRelax || form == Form::kDecision || (terms_[t].is(Prim::kIte) && !with_solver);
    const Term found = waits ? kNoTerm : matcher_.partner(t);
    if (found == kNoTerm || terms_.width(found) > terms_.width(t)) return kNoTerm;
    return terms_.width(found) == terms_.width(t) ? found : terms_.apply(Prim::kFConvert, terms_.width(t), found);
  };
  if (const Term found = as_partner(term); found != kNoTerm) return found;
  const Term rebuilt = self.descend(term);
  if (after_.contains(rebuilt)) return rebuilt;
  if (const Term found = as_partner(rebuilt); found != kNoTerm) return found;
  const Node node = terms_[rebuilt];
  if (node.form == Form::kEither) {
    const auto is_there = [&](this auto recurse, Term t) -> bool {
      const Node part = terms_[t];
      if (after_.contains(t) || part.is_constant()) return true;
      return (part.form == Form::kDecision || part.is(Prim::kIte)) && part.depth + 4 > node.depth &&
             std::ranges::all_of(part.args, recurse);
    };
    return node.args[shop_.contract.precision && node.has(kHasSymbol) && is_there(node.args[1]) ? 1 : 0];
  }
  if (node.form == Form::kChoice) {
    for (const Term other : matcher_.candidates().by_formula(rebuilt)) {
      if (terms_[other].form == Form::kChoice && terms_[other].args[0] == node.args[0]) return other;
    }
  }
  if (node.form == Form::kPrim && (node.permissions & kMayNarrow) != 0 && node.width == 32 && !node.has(kHasSymbol)) {
    return terms_.relax(terms_.constant(32, *ground_value(terms_, rebuilt, false)));
  }
  return with_solver ? merge_by_solver(rebuilt) : rebuilt;
}

Term Prover::merge_by_solver(Term term) {
  const Node node = terms_[term];
  if (node.is_constant() || node.form == Form::kRelax || node.form == Form::kChoice) return term;
  std::vector<Term> offers = matcher_.candidates().by_samples(term);
  if (node.form == Form::kCross) {
    // Simulation says little about these, as lanes that do not take part may differ.
    for (const Term member : after_.members()) {
      if (terms_[member].form == Form::kCross && terms_[member].value == node.value) offers.push_back(member);
    }
  } else {
    const Simulation::Samples& samples = shop_.simulation(term);
    if (std::ranges::count(samples, samples[0]) == samples.size())
      offers.insert(offers.begin(), terms_.constant(node.width, samples[0]));
    offers.resize(std::min<size_t>(offers.size(), 3));
  }
  for (const Term offer : offers) {
    if (node.form == Form::kCross ? equal_crossings(node, terms_[offer])
                                  : is_identity(term, offer) || solver_admits(term, offer, kTrue))
      return offer;
  }
  return term;
}

// Without facts, which hold only for this lane and from some point on, so that the result holds anywhere.
bool Prover::solver_admits(Term before, Term after, Term path) {
  if (before == after) return true;
  const Term fails = violation({.guard = path, .before = before, .after = after}, settlers_[0]);
  if (holds_locally(fails, kMergeEffort)) return true;
  Query query{.assertions = lane_facts(), .effort = kMergeEffort};
  query.assertions.push_back(fails);
  return shop_.solver.solve(query) == Answer::kUnsatisfiable;
}

bool Prover::is_identity(Term before, Term after) {
  const std::optional<std::array<Term, 2>> sides = as_written(terms_, before, after);
  if (!sides) return false;
  const Term fails = violation({.before = (*sides)[0], .after = (*sides)[1]}, settlers_[0]);
  return shop_.solver.solve({.assertions = {fails}, .all_precise = true, .effort = effort_}) == Answer::kUnsatisfiable;
}

bool Prover::equal_crossings(const Node& before, const Node& after) {
  if (after.form != Form::kCross || before.value != after.value || before.width != after.width ||
      before.args[1] != after.args[1] || (after.permissions & ~before.permissions) != 0) {
    return false;
  }
  const Simulation::Samples& mask = shop_.simulation(before.args[2]);
  const Simulation::Samples& ours = shop_.simulation(before.args[3]);
  const Simulation::Samples& theirs = shop_.simulation(after.args[3]);
  if (mask != shop_.simulation(after.args[2])) return false;
  for (size_t i = 0; i < mask.size(); ++i) {
    if (mask[i] != 0 && ours[i] != theirs[i]) return false;
  }
  return solver_admits(before.args[0], after.args[0], kTrue) && solver_admits(before.args[2], after.args[2], kTrue) &&
         solver_admits(before.args[3], after.args[3], after.args[2]);
}

Goal Prover::merged(const Goal& goal, Rewriter& merger) {
  return {merger(goal.guard), goal.given, merger(goal.before), goal.after, goal.facts};
}

Term Prover::violation(const Goal& goal, Rewriter& settler) {
  const Term before = settler(goal.before);
  const int width = terms_.width(before);
  Term excused = terms_.any(terms_.equal(before, goal.after), settler(is_undefined(terms_, goal.before)));
  if (const Term computed = width >= 16 ? settler(is_arithmetic_result(terms_, goal.before)) : kFalse;
      computed != kFalse) {
    const auto is_nan = [&](Term x) { return terms_.negate(terms_.apply(Prim::kFEq, 1, x, x)); };
    excused = terms_.any(excused, terms_.both(computed, terms_.both(is_nan(before), is_nan(goal.after))));
  }
  // The solver takes two undefined values of the same origin to be equal, which only BEFORE may count on.
  const Term newly_undefined = terms_.both(taint_(goal.after), terms_.negate(settler(taint_(goal.before))));
  return terms_.both(terms_.both(settler(goal.guard), goal.given), terms_.any(terms_.negate(excused), newly_undefined));
}

Prover::Assertions Prover::lane_facts() {
  const Term size =
      shop_.sizes.least == shop_.sizes.most ? terms_.constant(32, shop_.sizes.most) : terms_.subgroup_size();
  Term is_size = kFalse;
  for (int n = shop_.sizes.least; n <= shop_.sizes.most; n *= 2)
    is_size = terms_.any(is_size, terms_.equal(size, terms_.constant(32, n)));
  // Unsimplified: the rules already count on it.
  const std::array bound = {terms_.lane(), size};
  return {is_size, terms_.make({.form = Form::kPrim, .prim = Prim::kULt, .width = 1, .args = bound})};
}

Prover::Assertions Prover::with_facts(Term violation, const Goal& goal, Rewriter& merger, Rewriter& settler) {
  Assertions assertions = lane_facts();
  for (const Term fact : facts_.first(goal.facts)) assertions.push_back(settler(merger(fact)));
  assertions.insert(assertions.end(), {assumed_, violation});
  return assertions;
}

// Looks only at what differs, and two levels of what the shaders share.
bool Prover::holds_locally(Term violation, uint32_t effort) {
  if (violation == kFalse) return true;
  shop_.means = std::max(shop_.means, Means::kAbstract);
  Query query{.assertions = lane_facts(), .effort = effort};
  query.assertions.push_back(violation);
  const Cone cone = cone_of(terms_, {&violation, 1});
  std::unordered_map<Term, int> shared_above = {{violation, 0}};
  for (auto term = cone.members().rbegin(); term != cone.members().rend(); ++term) {
    const auto found = shared_above.find(*term);
    if (found == shared_above.end()) continue;
    const Node node = terms_[*term];
    const bool shared = before_.contains(*term) && after_.contains(*term) && node.form != Form::kDecision;
    const int depth = found->second + (shared ? 1 : 0);
    if (depth > 2 && !node.args.empty()) {
      query.cut.insert(*term);
      continue;
    }
    for (const Term arg : node.args) {
      int& known = shared_above.try_emplace(arg, depth).first->second;
      known = std::min(known, depth);
    }
  }
  return shop_.solver.solve(query) == Answer::kUnsatisfiable;
}

// Makes precise the operations that each false model got wrong, those that only one shader has first.
Answer Prover::refine(Assertions assertions, int size) {
  Query query{.assertions = std::move(assertions), .all_precise = shop_.is_direct, .effort = effort_};
  while (true) {
    const Answer answer = shop_.solver.solve(query);
    if (answer != Answer::kSatisfiable) return answer;
    std::array<std::vector<Term>, 2> wrong;
    for (const Term term : shop_.solver.reached()) {
      if (!is_abstracted(terms_, term) || query.precise.contains(term) || !model_errs(terms_, shop_.solver, term))
        continue;
      wrong[before_.contains(term) && after_.contains(term) ? 1 : 0].push_back(term);
    }
    shop_.replay(size);
    const std::vector<Term>& next = wrong[wrong[0].empty() ? 1 : 0];
    if (next.empty() || query.all_precise) return answer;
    query.precise.insert(next.begin(), next.end());
    shop_.means = Means::kRefined;
  }
}

Answer Prover::decide_at_size(const Assertions& assertions, int size) {
  Opening opening(terms_, size);
  Assertions opened = {is_launched(terms_, terms_.lane())};
  for (const Term assertion : assertions) opened.push_back(opening.open(assertion));
  if (size == kMinLanes) {
    // The facts hold in every lane that runs, and a counterexample needs them to.
    for (int index = 0; index < size; ++index) {
      const Term lane = terms_.constant(32, index);
      for (size_t i = 1; i < assertions.size(); ++i) {
        if (!terms_[opened[i]].has(kHasState))
          opened.push_back(terms_.ite(is_launched(terms_, lane), opening.in_lane(opened[i], lane), kTrue));
      }
    }
  }
  return refine(std::move(opened), size);
}

Answer Prover::decide(const Assertions& assertions) {
  const Cone cone = cone_of(terms_, assertions);
  if (Assertions related = lane_axioms(terms_, cone, shop_.sizes); !related.empty() && !shop_.is_direct) {
    related.insert(related.end(), assertions.begin(), assertions.end());
    if (shop_.solver.solve({.assertions = related, .effort = effort_}) == Answer::kUnsatisfiable)
      return Answer::kUnsatisfiable;
  }
  if (std::ranges::none_of(cone.members(), [&](Term term) { return Opening::can_open(terms_[term]); }))
    return refine(assertions, 0);

  shop_.means = Means::kRefined;
  for (int size = shop_.sizes.least; size <= shop_.sizes.most; size *= 2) {
    const Answer answer = decide_at_size(assertions, size);
    if (answer != Answer::kUnsatisfiable) return answer;
  }
  return Answer::kUnsatisfiable;
}

// Permissions hide operations from the solver. Without them it may find a real counterexample, or that there is none.
Failure::Cause Prover::explain(const Goal& goal, const Assertions& assertions) {
  const Cone cone = cone_of(terms_, assertions);
  const auto has = [&](auto test) {
    return std::ranges::any_of(cone.members(), [&](Term term) { return test(terms_[term]); });
  };
  if (has([](const Node& node) { return node.has(kHasPermission); }) && !goal.link) {
    Rewriter erase(terms_, [&](Rewriter& self, Term term) {
      if (!terms_[term].has(kHasPermission)) return term;
      const Node node = terms_[term];
      if (node.form == Form::kRelax || node.form == Form::kEither) return self(node.args[0]);
      const Term plain = terms_.with_permissions(term, 0);
      return plain == term ? self.descend(term) : self(plain);
    });
    Assertions as_written = assertions;
    for (Term& assertion : as_written) assertion = erase(assertion);
    const Answer answer = decide(as_written);
    if (answer == Answer::kUnsatisfiable) return Failure::Cause::kPermissions;
    if (answer == Answer::kGaveUp) return Failure::Cause::kEffort;
  }
  const bool approximates = has([](const Node& node) { return node.form == Form::kPrim && is_approximate(node.prim); });
  return approximates ? Failure::Cause::kUnknownFunction : Failure::Cause::kDoesNotReplay;
}

bool Prover::prove_cheaply(const Goal& goal) {
  if (prove_by_structure(goal)) return true;
  Term tried = kNoTerm;
  for (Rewriter* merger : {&quick_merger_, &solver_merger_}) {
    if (merger == &solver_merger_ && matches(goal, merger)) return true;
    for (Rewriter& settler : settlers_) {
      const Term fails = violation(merged(goal, *merger), settler);
      if (fails == std::exchange(tried, fails)) continue;
      if (holds_locally(fails, kLocalEffort)) return true;
      const Query query{.assertions = with_facts(fails, goal, *merger, settler), .effort = kLocalEffort};
      if (shop_.solver.solve(query) == Answer::kUnsatisfiable) return true;
    }
  }
  return false;
}

std::optional<Failure> Prover::prove(const Goal& goal) {
  if (!shop_.is_direct && prove_cheaply(goal)) return std::nullopt;
  Rewriter unchanged(terms_, [](Rewriter&, Term term) { return term; });
  Rewriter& merger = shop_.is_direct ? unchanged : solver_merger_;
  const Assertions assertions = with_facts(violation(merged(goal, merger), settlers_[1]), goal, merger, settlers_[1]);
  const Answer answer = decide(assertions);
  if (answer == Answer::kUnsatisfiable) return std::nullopt;
  return Failure{answer == Answer::kGaveUp ? Failure::Cause::kEffort : explain(goal, assertions)};
}

}  // namespace lockstep::smt
