#include "smt/refine/prover.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "smt/refine/choices.h"
#include "smt/refine/lane_axioms.h"
#include "smt/refine/lane_expansion.h"

namespace lockstep::smt {
namespace {

constexpr uint32_t kLocalEffort = 50000;
constexpr uint32_t kMergeEffort = 30000;
constexpr uint32_t kIntegerEffort = 100000;
constexpr uint32_t kOrderEffort = 300000;

// Whether the model gave an abstracted operation a result that it cannot have.
bool model_errs(const Terms& terms, const Solver& solver, Term term) {
  const Node node = terms[term];
  std::array<uint64_t, 3> args{};
  for (size_t i = 0; i < node.args.size(); ++i) args[i] = solver.value(node.args[i]);
  const uint64_t right = compute(node.prim, node.width, terms.width(node.source()), args[0], args[1], args[2]);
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

Prover::Prover(ProofContext& context, std::span<const Goal> goals, std::span<const Term> facts, Term assumed,
               uint32_t effort)
    : context_(context),
      terms_(context.terms),
      facts_(facts),
      assumed_(assumed),
      effort_(effort),
      before_(terms_),
      after_(terms_),
      matcher_(terms_, context.solver, context.simulation, context.contract, before_, after_, context.sizes),
      quick_merger_(terms_, [this](Rewriter& self, Term term) { return merge(self, term, false); }),
      solver_merger_(terms_, [this](Rewriter& self, Term term) { return merge(self, term, true); }),
      settlers_{
          make_settler(terms_, after_, Settling::kOpen), make_settler(terms_, after_, Settling::kAsWritten),
          make_settler(terms_, after_, context.contract.algebraic ? Settling::kPassingZeros : Settling::kAsWritten)},
      taint_(make_taint(terms_)) {
  matcher_.refines_per_lane = context.refines_per_lane;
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
           if (!may_use(goal, fact)) return false;
           return terms_.excludes(path, matcher_.resolve(merger != nullptr ? (*merger)(fact) : fact)) &&
                  may_excuse(fact);
         });
}

bool Prover::may_use(const Goal& goal, Term fact) const { return !goal.only_firm_facts || terms_[fact].is_firm(); }

// A guard and the access that it guards read one value. If AFTER rounds it in one way here and in another there,
// BEFORE's fact, with its atoms settled one by one, would speak of undefined behaviour that BEFORE cannot have. So each
// value that is compared or converted must stand for one of AFTER's throughout.
bool Prover::may_excuse(Term fact) {
  if (!terms_[fact].has(kHasPermission)) return true;
  if (const auto known = excusing_.find(fact); known != excusing_.end()) return known->second;
  std::vector<Term> tests;
  std::set<Term> values;
  const Cone whole = cone_of(terms_, {&fact, 1});
  for (const Term term : whole.members()) {
    const Node node = terms_[term];
    if (node.form != Form::kPrim || gives_float(node.prim) || !node.has(kHasPermission)) continue;
    if (!after_.contains(term)) tests.push_back(term);
    if (!takes_float(node.prim)) continue;
    for (Term operand : node.args) {
      while (terms_[operand].is(Prim::kFNeg) || terms_[operand].is(Prim::kFAbs) || terms_[operand].is(Prim::kFTrunc))
        operand = terms_[operand].operand();
      if (terms_[operand].has(kHasPermission)) values.insert(operand);
    }
  }
  const auto keeps_values = [&](Term test) {
    const Term partner = matcher_.partner(test);
    if (partner == kNoTerm || terms_[partner].is_constant()) return true;
    const Cone before = cone_of(terms_, {&test, 1});
    const Cone after = cone_of(terms_, {&partner, 1});
    return std::ranges::all_of(values, [&](Term value) {
      const Term own = before.contains(value) ? matcher_.partner(value) : kNoTerm;
      return own == kNoTerm || terms_[own].is_constant() || after.contains(without_widening(terms_, own));
    });
  };
  return excusing_[fact] = std::ranges::all_of(tests, keeps_values);
}

bool Prover::prove_by_structure(const Goal& goal) { return matches(goal, nullptr) || matches(goal, &quick_merger_); }

std::vector<std::pair<Term, Term>> Prover::unmatched_parts(const Goal& goal) {
  std::vector<std::pair<Term, Term>> chain = {{goal.before, goal.after}};
  const auto differ = [&](Term b, Term a) {
    return terms_.width(b) != terms_.width(a) || !matcher_.admits(b, a, kTrue);
  };
  for (size_t known = 0; std::exchange(known, chain.size()) != chain.size();) {
    const Node before = terms_[chain.back().first];
    const Node after = terms_[chain.back().second];
    if (before.form != after.form || before.prim != after.prim || before.args.size() != after.args.size() ||
        (before.form != Form::kPrim && before.value != after.value))
      break;
    std::vector<Term> others(after.args.begin(), after.args.end());
    const bool commutes = before.form == Form::kPrim && is_commutative(before.prim);
    if (commutes && (!differ(before.left(), others[1]) || !differ(before.right(), others[0])))
      std::swap(others[0], others[1]);
    std::vector<std::pair<Term, Term>> parts;
    for (size_t i = 0; i < others.size(); ++i) {
      if (differ(before.args[i], others[i])) parts.emplace_back(before.args[i], others[i]);
    }
    // Where several differ they were regrouped, unless they are alike and so differ by a part of their own.
    const auto is_alike = [&](const auto& pair) {
      return terms_[pair.first].form == terms_[pair.second].form &&
             terms_[pair.first].prim == terms_[pair.second].prim && !terms_[pair.first].args.empty();
    };
    if (parts.size() == 1 || (!parts.empty() && std::ranges::all_of(parts, is_alike))) chain.push_back(parts[0]);
  }
  return chain;
}

// Merging: rewrites BEFORE into AFTER's terms wherever it admits them, from the leaves up. Each step replaces a term by
// one of the things that it may be, so the result is a behaviour of BEFORE.
Term Prover::merge(Rewriter& self, Term term, bool with_solver) {
  if (after_.contains(term)) return term;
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
    return context_.contract.precision && node.has(kHasSymbol) && is_there(node.narrow()) ? node.narrow() : node.full();
  }
  if (node.form == Form::kChoice) {
    for (const Term other : matcher_.candidates().by_formula(rebuilt)) {
      if (terms_[other].form == Form::kChoice && terms_[other].operand() == node.operand()) return other;
    }
  }
  if (node.form == Form::kPrim && (node.permissions & kMayNarrow) != 0 && node.width == 32 && !node.has(kHasSymbol)) {
    return terms_.relax(terms_.constant(32, *ground_value(terms_, rebuilt, false)));
  }
  if (const Term found = merge_as_polynomial(rebuilt); found != kNoTerm) return found;
  return with_solver ? merge_by_solver(rebuilt) : rebuilt;
}

Term Prover::merge_as_polynomial(Term term) {
  constexpr size_t kMaxOffers = 3;
  const Node node = terms_[term];
  constexpr std::array kArithmetic = {Prim::kAdd,      Prim::kMul,  Prim::kShl,   Prim::kURem, Prim::kSRem,
                                      Prim::kPopCount, Prim::kZExt, Prim::kTrunc, Prim::kIte};
  const bool sums_lanes = node.form == Form::kCross && node.cross_op().reduction == Op::kIadd;
  if (!sums_lanes && (node.form != Form::kPrim || !std::ranges::contains(kArithmetic, node.prim))) return kNoTerm;
  for (const Term offer : matcher_.candidates().by_samples(term) | std::views::take(kMaxOffers)) {
    if (matcher_.is_same_polynomial(term, offer)) return offer;
  }
  return kNoTerm;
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
    const Simulation::Samples& samples = context_.simulation(term);
    if (std::ranges::count(samples, samples[0]) == samples.size())
      offers.insert(offers.begin(), terms_.constant(node.width, samples[0]));
    offers.resize(std::min<size_t>(offers.size(), 3));
  }
  for (const Term offer : offers) {
    if (node.form == Form::kCross ? equal_across_lanes(node, terms_[offer])
                                  : is_identity(term, offer) || solver_admits(term, offer, kTrue))
      return offer;
  }
  return term;
}

// Without facts, which hold only for this lane and from some point on, so that the result holds anywhere.
bool Prover::solver_admits(Term before, Term after, Term path) {
  if (before == after) return true;
  const Term fails = violation({.guard = path, .before = before, .after = after}, settlers_[0]);
  if (holds_locally(fails, kMergeEffort) || holds_over_integers({&fails, 1})) return true;
  Query query{.assertions = lane_facts(terms_, context_.sizes), .effort = kMergeEffort};
  query.assertions.push_back(fails);
  return context_.solver.solve(query) == Answer::kUnsatisfiable;
}

// Only where the two shaders differ in a division by a constant, or in the upper half of a product with one.
bool Prover::holds_over_integers(std::span<const Term> violation) {
  const auto divides = [&](Term term) {
    const Node node = terms_[term];
    constexpr std::array kDividing = {Prim::kUDiv, Prim::kURem,     Prim::kSDiv,
                                      Prim::kSRem, Prim::kUMulHigh, Prim::kSMulHigh};
    return node.form == Form::kPrim && std::ranges::contains(kDividing, node.prim) &&
           terms_[node.right()].is_constant() && !(before_.contains(term) && after_.contains(term));
  };
  return std::ranges::any_of(cone_of(terms_, violation).members(), divides) &&
         context_.solver.is_impossible_over_integers(violation, kIntegerEffort);
}

bool Prover::is_identity(Term before, Term after) {
  if (!context_.refines_per_lane && terms_[after].has(kHasLane)) return false;
  const std::optional<std::array<Term, 2>> sides = as_written(terms_, before, after);
  if (!sides) return false;
  const Term fails = violation({.before = (*sides)[0], .after = (*sides)[1]}, settlers_[0]);
  return context_.solver.solve({.assertions = {fails}, .all_precise = true, .effort = effort_}) ==
         Answer::kUnsatisfiable;
}

// As Matcher::by_same_across_lanes(), but the solver compares the parts. The simulation only saves hopeless queries.
bool Prover::equal_across_lanes(const Node& before, const Node& after) {
  if (after.form != Form::kCross || before.value != after.value || before.width != after.width ||
      before.iteration() != after.iteration() || (after.permissions & ~before.permissions) != 0) {
    return false;
  }
  const Simulation::Samples& mask = context_.simulation(before.mask());
  const Simulation::Samples& before_values = context_.simulation(before.operand());
  const Simulation::Samples& after_values = context_.simulation(after.operand());
  if (mask != context_.simulation(after.mask())) return false;
  for (size_t i = 0; i < mask.size(); ++i) {
    if (mask[i] != 0 && before_values[i] != after_values[i]) return false;
  }
  return solver_admits(before.index(), after.index(), kTrue) && solver_admits(before.mask(), after.mask(), kTrue) &&
         solver_admits(before.operand(), after.operand(), after.mask());
}

Goal Prover::merged(const Goal& goal, Rewriter& merger) {
  return {.guard = merger(goal.guard),
          .given = goal.given,
          .before = merger(goal.before),
          .after = goal.after,
          .facts = goal.facts,
          .only_firm_facts = goal.only_firm_facts,
          .allows_other_zero = goal.allows_other_zero};
}

Prover::Assertions Prover::with_facts(Term violation, const Goal& goal, Rewriter& merger, Rewriter& settler) {
  Assertions assertions = lane_facts(terms_, context_.sizes);
  for (const Term fact : facts_.first(goal.facts)) {
    if (may_use(goal, fact) && (goal.after != kTrue || may_excuse(fact))) assertions.push_back(settler(merger(fact)));
  }
  assertions.insert(assertions.end(), {assumed_, violation});
  return assertions;
}

// Local proof: looks only at what differs, and two levels of what the shaders share. A term that is cut off may take
// any value, so whatever is impossible then was impossible before.
bool Prover::holds_locally(Term violation, uint32_t effort) {
  if (violation == kFalse) return true;
  context_.means = std::max(context_.means, Means::kAbstract);
  Query query{.assertions = lane_facts(terms_, context_.sizes), .effort = effort};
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
  return context_.solver.solve(query) == Answer::kUnsatisfiable;
}

// Makes precise the operations that each false model got wrong, those that only one shader has first.
Answer Prover::refine(Assertions assertions, int size) {
  Query query{.assertions = std::move(assertions), .effort = effort_};
  while (true) {
    const Answer answer = context_.solver.solve(query);
    if (answer != Answer::kSatisfiable) return answer;
    std::array<std::vector<Term>, 2> wrong;
    for (const Term term : context_.solver.reached()) {
      if (!is_abstracted(terms_, term) || query.precise.contains(term) || !model_errs(terms_, context_.solver, term))
        continue;
      wrong[before_.contains(term) && after_.contains(term) ? 1 : 0].push_back(term);
    }
    context_.replay(size);
    const std::vector<Term>& next = wrong[wrong[0].empty() ? 1 : 0];
    if (next.empty()) return answer;
    query.precise.insert(next.begin(), next.end());
    context_.means = Means::kRefined;
  }
}

// The axioms hold at every size, so a proof from them covers all. Otherwise each size is spelt out and proved by
// itself.
Answer Prover::decide(const Assertions& assertions) {
  const Cone cone = cone_of(terms_, assertions);
  if (Assertions related = lane_axioms(terms_, cone, context_.sizes); !related.empty()) {
    related.insert(related.end(), assertions.begin(), assertions.end());
    if (context_.solver.solve({.assertions = related, .effort = effort_}) == Answer::kUnsatisfiable)
      return Answer::kUnsatisfiable;
  }
  if (std::ranges::none_of(cone.members(), [&](Term term) { return LaneExpansion::can_expand(terms_[term]); }))
    return refine(assertions, 0);

  context_.means = Means::kRefined;
  for (int size = context_.sizes.least; size <= context_.sizes.most; size *= 2) {
    const Answer answer = refine(expand_query(terms_, assertions, size), size);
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
      if (node.form == Form::kRelax || node.form == Form::kEither) return self(node.plain());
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

// A small goal without costly operations is not worth taking apart. Its inputs are cut off, so they may be anything.
bool Prover::holds_as_circuit(const Goal& goal) {
  constexpr size_t kMaxTerms = 64;
  constexpr uint32_t kMaxDepth = 24;
  const auto is_deep = [&](Term term) {
    return terms_[term].depth > kMaxDepth || terms_[term].has(kHasPermission) || terms_[term].has(kHasState);
  };
  if (std::ranges::any_of(std::array{goal.guard, goal.given, goal.before, goal.after}, is_deep) || goal.after == kTrue)
    return false;
  Query query{.assertions = {violation(goal, settlers_[0])}, .as_circuit = true, .effort = effort_};
  const Cone cone = cone_of(terms_, query.assertions);
  if (cone.members().size() > kMaxTerms) return false;
  for (const Term term : cone.members()) {
    const Node node = terms_[term];
    if (is_abstracted(terms_, term) || node.form == Form::kCross || (node.form == Form::kPrim && is_opaque(node.prim)))
      return false;
    if (node.form == Form::kCall) query.cut.insert(term);
  }
  context_.means = std::max(context_.means, Means::kAbstract);
  return context_.solver.solve(query) == Answer::kUnsatisfiable;
}

// A small goal about floats, which nothing below it leaves open, often depends only on signs, special values and order.
bool Prover::holds_in_order(const Goal& goal) {
  constexpr size_t kMaxTerms = 160;
  constexpr uint32_t kMaxDepth = 32;
  const auto is_deep = [&](Term term) { return terms_[term].depth > kMaxDepth; };
  if (std::ranges::any_of(std::array{goal.guard, goal.given, goal.before, goal.after}, is_deep) ||
      terms_[goal.after].has(kHasPermission))
    return false;
  const Term fails = violation(goal, settlers_[1]);
  const Cone cone = cone_of(terms_, {&fails, 1});
  const auto is_on_floats = [&](Term term) { return terms_[term].form == Form::kPrim && is_float(terms_[term].prim); };
  if (cone.members().size() > kMaxTerms || std::ranges::none_of(cone.members(), is_on_floats)) return false;
  context_.means = std::max(context_.means, Means::kAbstract);
  return context_.solver.is_impossible_in_order({&fails, 1}, kOrderEffort);
}

bool Prover::prove_cheaply(const Goal& goal) {
  if (prove_by_structure(goal)) return true;
  if (holds_in_order(goal) || holds_as_circuit(goal)) return true;
  Term tried = kNoTerm;
  for (Rewriter* merger : {&quick_merger_, &solver_merger_}) {
    if (merger == &solver_merger_ && matches(goal, merger)) return true;
    for (Rewriter& settler : settlers_) {
      const Term fails = violation(merged(goal, *merger), settler);
      if (fails == std::exchange(tried, fails)) continue;
      if (holds_locally(fails, kLocalEffort)) return true;
      const Query query{.assertions = with_facts(fails, goal, *merger, settler), .effort = kLocalEffort};
      if (context_.solver.solve(query) == Answer::kUnsatisfiable) return true;
    }
  }
  return false;
}

std::optional<Failure> Prover::prove(const Goal& goal) {
  if (prove_cheaply(goal)) return std::nullopt;
  Rewriter& merger = solver_merger_;
  const Assertions assertions = with_facts(violation(merged(goal, merger), settlers_[1]), goal, merger, settlers_[1]);
  if (holds_over_integers(assertions)) return std::nullopt;
  const Answer answer = decide(assertions);
  if (answer == Answer::kUnsatisfiable) return std::nullopt;
  return Failure{answer == Answer::kGaveUp ? Failure::Cause::kEffort : explain(goal, assertions)};
}

}  // namespace lockstep::smt
