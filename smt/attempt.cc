#include "smt/attempt.h"

#include <algorithm>
#include <utility>

#include "smt/loops/pairing.h"
#include "smt/loops/unrolling.h"
#include "smt/questions.h"
#include "support/strings.h"

namespace lockstep::smt {
namespace {

constexpr int kMaxGuesses = 24;

std::string describe(const Goal& goal, Failure failure) {
  const std::string start = cat("could not prove ", goal.subject, ": ");
  switch (failure.cause) {
    case Failure::Cause::kEffort:
      return start + "the solver gave up";
    case Failure::Cause::kPermissions:
      return start +
             "equal as written, but AFTER permits a rounding, a narrowing or a special value that BEFORE does not";
    case Failure::Cause::kUnknownFunction:
      return start + "an abstract counterexample did not replay, and transcendentals are unknown functions";
    case Failure::Cause::kDoesNotReplay:
      break;
  }
  return start + "an abstract counterexample did not replay";
}

class Trial {
 public:
  Trial(ProofContext& context, Subject& before, Subject& after, const EncodeOptions& options, uint32_t effort,
        Stuck* stuck)
      : context_(context), before_(before), after_(after), options_(options), effort_(effort), stuck_(stuck) {}

  Fit measure_fit() {
    encode_unpaired();
    const std::vector<LoopSummary>& loops = after_encoding_->loops;
    const PairingGuesser guesser(context_.terms, *before_encoding_, *after_encoding_);
    const std::span<const LoopPair> pairs = guesser.pairs();
    Fit fit{.out_of_step = static_cast<int>(loops.size() - std::ranges::count(pairs, true, &LoopPair::is_in_step)),
            .spare = static_cast<int>(before_encoding_->loops.size() - pairs.size()),
            .has_fixed_store = result_.has_fixed_store};
    const auto suspect = [&](size_t side, const Encoding& encoding, const LoopSummary* loop) {
      for (; loop != nullptr; loop = encoding.find_loop(loop->parent)) fit.suspects[side].insert(loop->instr);
    };
    // The first that is out of step, and its neighbours; or else any.
    const size_t first = std::ranges::find(pairs, false, &LoopPair::is_in_step) - pairs.begin();
    for (const auto& [side, encoding] : {std::pair(0, &*before_encoding_), std::pair(1, &*after_encoding_)}) {
      size_t at = first;
      if (side == 0 && first != 0) at = encoding->find_loop(pairs[first - 1].before) - encoding->loops.data() + 1;
      for (size_t i = 0; i < encoding->loops.size(); ++i) {
        if (fit.out_of_step == 0 || (i + 1 >= at && i <= at + 1)) suspect(side, *encoding, &encoding->loops[i]);
      }
    }
    return fit;
  }

  Attempt prove_defined() {
    before_.plans.clear();
    const Encoding encoding = encode(context_.terms, before_, options_, {});
    result_.has_loops = !encoding.loops.empty();
    const std::vector<Goal> goals = definedness_goals(context_.terms, encoding);
    Prover prover(context_, goals, encoding.facts, kTrue, effort_);
    result_.proved = std::ranges::all_of(goals, [&](const Goal& goal) {
      if (stuck_ != nullptr) *stuck_ = {goal.subject};
      const std::optional<Failure> failure = prover.prove(goal);
      if (failure) result_.obstacle = describe(goal, *failure);
      return !failure;
    });
    return std::move(result_);
  }

  void encode_unpaired() {
    for (Subject* subject : {&before_, &after_}) {
      subject->plans.clear();
      subject->locals.reset();
      answer_questions(context_, *subject);
    }
    encode_both({});
    while (options_.unroll_unmatched &&
           unroll_unmatched(context_.terms, {&*before_encoding_, &*after_encoding_}, {&before_.plans, &after_.plans})) {
      result_.has_unrolled = true;
      forget_guesses();
      for (Subject* subject : {&before_, &after_}) subject->locals->watch();
      encode_both({});
    }
    if (result_.has_unrolled &&
        std::ranges::count(std::array{before_.locals->split_further(), after_.locals->split_further()}, true) != 0) {
      forget_guesses();
      encode_both({});
    }
    result_.has_fixed_store = before_encoding_->has_fixed_store || after_encoding_->has_fixed_store;
    result_.has_unmatched_effects =
        !std::ranges::equal(before_encoding_->effects, after_encoding_->effects, {}, &Effect::name, &Effect::name);
    result_.has_atomics = before_encoding_->has_mergeable_atomic && after_encoding_->has_mergeable_atomic;
    result_.has_loops = !before_encoding_->loops.empty() || !after_encoding_->loops.empty();
    result_.has_uniform_rewrite = before_encoding_->has_uniform_rewrite || after_encoding_->has_uniform_rewrite;
  }

  Attempt run() {
    encode_unpaired();
    if (after_encoding_->loops.empty()) {
      prove({});
      return std::move(result_);
    }
    const PairingGuesser guesser(context_.terms, *before_encoding_, *after_encoding_);
    for (int guess = 0; guess < kMaxGuesses; ++guess) {
      Pairing pairing = guesser.guess(refuted_);
      const size_t known = refuted_.size();
      encode_both(pairing);
      if (choose_handovers(pairing)) encode_both(pairing);
      prove(pairing);
      if (result_.proved || refuted_.size() == known) break;
    }
    return std::move(result_);
  }

 private:
  void forget_guesses() {
    for (Subject* subject : {&before_, &after_}) {
      for (auto& [key, plan] : subject->plans) plan = {.trips = plan.trips};
    }
  }

  // A loop of BEFORE that may hand over at will does so when AFTER's test ends its partner. True if there is one.
  bool choose_handovers(Pairing& pairing) const {
    for (const LoopSummary& loop : after_encoding_->loops) {
      const LoopSummary* partner = before_encoding_->find_loop(loop.id);
      if (partner != nullptr && partner->hands_over)
        pairing.goes_on[partner->key] = context_.terms.negate(context_.terms.restrict(loop.first_exit, loop.entered));
    }
    return !pairing.goes_on.empty();
  }

  void encode_both(const Pairing& pairing) {
    before_encoding_.emplace(encode(context_.terms, before_, options_, pairing));
    after_encoding_.emplace(encode(context_.terms, after_, options_, pairing, &*before_encoding_));
    if (options_.rewrite_uniform && before_.kept == nullptr) {
      // Now that AFTER is known, take only the rewrites that it seems to have made.
      const Cone kept = relevant_terms(context_.terms, *after_encoding_);
      before_.kept = &kept;
      forget_guesses();
      encode_both(pairing);
      before_.kept = nullptr;
    }
    result_.facts = before_encoding_->facts;
  }

  void note_coverage() {
    const Encoding& before = *before_encoding_;
    result_.writes_nothing = before.effects.empty() && before.discarded == kFalse;
    result_.may_be_undefined = !before.facts.empty();
    for (const Space& space : before.memory.touched_since(0)) {
      if (space.is_local() || space.audience == Space::Audience::kWorkgroup) continue;
      for (const Memory::Entry* entry : before.memory.visible(space, kTrue, before.memory.now())) {
        const Node guard = context_.terms[entry->guard];
        const bool is_start = guard.form == Form::kCall && space.name == helper_space().name && entry->time == 0;
        result_.writes_nothing &= is_start;
        result_.may_be_undefined |= entry->value != kNoTerm && context_.terms[entry->value].has(kHasChoice);
      }
    }
  }

  void prove(const Pairing& pairing) {
    const Term cut_short = context_.terms.any(before_encoding_->cut_short, after_encoding_->cut_short);
    // AFTER's record starts as a copy of BEFORE's.
    context_.refines_per_lane = !after_encoding_->uniformity.counts_on_open_value();
    const Goal* failed = nullptr;
    Goals goals;
    for (const bool pair_stores : {true, false}) {
      goals = collect_goals(context_.terms, *before_encoding_, *after_encoding_, pairing, pair_stores,
                            options_.assumptions.ignores_zero_sign);
      if (!goals.mismatch.empty()) {
        result_.obstacle = goals.mismatch;
        result_.fails_at_loop = true;
        if (stuck_ != nullptr) *stuck_ = {goals.mismatch};
        return probe_outside_loops(goals.list);
      }
      failed = first_failure(goals.list, context_.terms.negate(cut_short));
      if (failed == nullptr || !failed->is_optional) break;
    }
    result_.proved = failed == nullptr;
    if (!result_.proved) return probe_outside_loops(goals.list);
    note_coverage();
    if (cut_short != kFalse) {
      const Goal ends{.given = cut_short, .after = kTrue};
      result_.cut_short = !Prover(context_, {&ends, 1}, {}, kTrue, effort_).prove_cheaply(ends);
      Query some_run{.assertions = before_encoding_->facts, .effort = effort_};
      some_run.assertions.push_back(context_.terms.negate(cut_short));
      if (result_.cut_short && context_.solver.solve(some_run) != Answer::kSatisfiable) {
        result_.proved = false;
        result_.obstacle = "no run ends within the iterations that were unrolled";
      }
    }
  }

  // A result that no loop has a part in can be refuted whatever becomes of the loops. Only the models count here.
  void probe_outside_loops(const std::vector<Goal>& goals) {
    if (effort_ == kStructureOnly || !result_.has_loops || std::exchange(has_probed_, true)) return;
    std::vector<Goal> outside;
    for (const Goal& goal : goals) {
      const auto has_state = [&](Term term) { return context_.terms[term].has(kHasState); };
      if (!goal.link && std::ranges::none_of(std::array{goal.guard, goal.given, goal.before, goal.after}, has_state))
        outside.push_back(goal);
    }
    std::vector<Term> facts = before_encoding_->facts;
    std::erase_if(facts, [&](Term fact) { return context_.terms[fact].has(kHasState); });
    Prover prover(context_, outside, facts, kTrue, effort_);
    for (Goal goal : outside) {
      goal.facts = facts.size();
      if (prover.prove(goal)) return;
    }
  }

  // Links come first: if one is wrong, nothing else means anything. A wrong link makes others fail too, so the blame
  // goes to the first that fails at entry, or else to the innermost and last that fails after an iteration.
  const Goal* first_failure(const std::vector<Goal>& goals, Term assumed) {
    Prover prover(context_, goals, before_encoding_->facts, assumed, effort_);
    std::vector<const Goal*> order;
    for (const Goal& goal : goals) order.push_back(&goal);
    std::ranges::stable_sort(order, {}, [&](const Goal* goal) -> ptrdiff_t {
      if (!goal->link) return 1;
      return goal->is_step ? goals.data() - goal : PTRDIFF_MIN;
    });
    for (const Goal* next : order) {
      const Goal& goal = *next;
      if (holds(prover, goal)) continue;
      if (goal.link) refuted_.insert(*goal.link);
      result_.fails_at_loop |= goal.is_of_loop;
      return next;
    }
    return nullptr;
  }

  void locate(Prover& prover, const Goal& goal) {
    const auto origin = [&](const Encoding& side, Term term) -> const Instr* {
      for (const Term form : {term, context_.terms.width(term) == 1 ? context_.terms.negate(term)
                                                                    : context_.terms.op(Prim::kFNeg, term)}) {
        if (const auto found = side.origins.find(form); found != side.origins.end()) return found->second;
      }
      return nullptr;
    };
    *stuck_ = {goal.subject};
    for (const auto& [before, after] : prover.unmatched_parts(goal)) {
      const Stuck part{goal.subject, before, after, origin(*before_encoding_, before), origin(*after_encoding_, after)};
      const bool is_constant = context_.terms[before].is_constant() || context_.terms[after].is_constant();
      const bool is_named = part.before_instr != nullptr && part.after_instr != nullptr;
      if (stuck_->before == kNoTerm || (is_named && !is_constant)) *stuck_ = part;
    }
  }

  bool holds(Prover& prover, const Goal& goal) {
    if (prover.prove_by_structure(goal)) return true;
    if (stuck_ != nullptr && (!goal.link || result_.obstacle.empty())) locate(prover, goal);
    if (effort_ == kStructureOnly) return false;
    if (goal.is_optional || (goal.link && refuted_.size() > 2)) return prover.prove_cheaply(goal);
    const std::optional<Failure> failure = prover.prove(goal);
    if (!failure) return true;
    result_.gave_up = result_.gave_up || failure->cause == Failure::Cause::kEffort;
    if (result_.obstacle.empty() || !goal.link) {
      result_.obstacle = describe(goal, *failure);
      result_.gains_permission = failure->cause == Failure::Cause::kPermissions;
    }
    return false;
  }

  ProofContext& context_;
  Subject& before_;
  Subject& after_;
  const EncodeOptions& options_;
  uint32_t effort_;
  Stuck* stuck_;
  std::optional<Encoding> before_encoding_;
  std::optional<Encoding> after_encoding_;
  std::set<Link> refuted_;
  bool has_probed_ = false;
  Attempt result_;
};

}  // namespace

Attempt attempt_proof(ProofContext& context, Subject& before, Subject& after, const EncodeOptions& options,
                      uint32_t effort, Stuck* stuck) {
  return Trial(context, before, after, options, effort, stuck).run();
}

Attempt prove_defined(ProofContext& context, Subject& subject, const EncodeOptions& options, uint32_t effort,
                      Stuck* stuck) {
  return Trial(context, subject, subject, options, effort, stuck).prove_defined();
}

Fit measure_fit(ProofContext& context, Subject& before, Subject& after, const EncodeOptions& options) {
  return Trial(context, before, after, options, kStructureOnly, nullptr).measure_fit();
}

}  // namespace lockstep::smt
