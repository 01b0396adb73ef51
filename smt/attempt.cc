#include "smt/attempt.h"

#include <algorithm>

#include "smt/loops/pairing.h"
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
  Trial(ProofContext& context, Subject& before, Subject& after, const EncodeOptions& options, uint32_t effort)
      : context_(context), before_(before), after_(after), options_(options), effort_(effort) {}

  Attempt run() {
    before_.plans.clear();
    after_.plans.clear();
    encode_both({});
    result_.has_loops = !before_encoding_->loops.empty() || !after_encoding_->loops.empty();
    result_.has_uniform_rewrite = before_encoding_->has_uniform_rewrite || after_encoding_->has_uniform_rewrite;
    if (after_encoding_->loops.empty()) {
      prove({});
      return std::move(result_);
    }
    const PairingGuesser guesser(context_.terms, *before_encoding_, *after_encoding_);
    for (int guess = 0; guess < kMaxGuesses; ++guess) {
      const Pairing pairing = guesser.guess(refuted_);
      const size_t known = refuted_.size();
      encode_both(pairing);
      prove(pairing);
      if (result_.proved || refuted_.size() == known) break;
    }
    return std::move(result_);
  }

 private:
  void encode_both(const Pairing& pairing) {
    before_encoding_.emplace(encode(context_.terms, before_, options_, pairing));
    after_encoding_.emplace(encode(context_.terms, after_, options_, pairing, &*before_encoding_));
    if (options_.rewrite_uniform && before_.kept == nullptr) {
      // Now that AFTER is known, take only the rewrites that it seems to have made.
      const Cone kept = relevant_terms(context_.terms, *after_encoding_);
      before_.kept = &kept;
      before_.plans.clear();
      after_.plans.clear();
      encode_both(pairing);
      before_.kept = nullptr;
    }
    result_.facts = before_encoding_->facts;
  }

  void prove(const Pairing& pairing) {
    const Term cut_short = context_.terms.any(before_encoding_->cut_short, after_encoding_->cut_short);
    const Goal* failed = nullptr;
    Goals goals;
    for (const bool pair_stores : {true, false}) {
      goals = collect_goals(context_.terms, *before_encoding_, *after_encoding_, pairing, pair_stores);
      if (!goals.mismatch.empty()) {
        result_.obstacle = goals.mismatch;
        return;
      }
      failed = first_failure(goals.list, context_.terms.negate(cut_short));
      if (failed == nullptr || !failed->is_optional) break;
    }
    result_.proved = failed == nullptr;
    if (result_.proved && cut_short != kFalse) {
      const Goal ends{.given = cut_short, .after = kTrue};
      result_.cut_short = !Prover(context_, {&ends, 1}, {}, kTrue, effort_).prove_cheaply(ends);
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
      return next;
    }
    return nullptr;
  }

  bool holds(Prover& prover, const Goal& goal) {
    if (effort_ == kStructureOnly) return prover.prove_by_structure(goal);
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
  std::optional<Encoding> before_encoding_;
  std::optional<Encoding> after_encoding_;
  std::set<Link> refuted_;
  Attempt result_;
};

}  // namespace

Attempt attempt_proof(ProofContext& context, Subject& before, Subject& after, const EncodeOptions& options,
                      uint32_t effort) {
  return Trial(context, before, after, options, effort).run();
}

}  // namespace lockstep::smt
