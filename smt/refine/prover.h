// Proves goals, from cheap to dear: by structure; with costly operations unknown and shared terms cut off; after
// merging the terms that the solver shows equal; with the operations that a false model leaned on made precise; and
// with operations across lanes spelt out for each subgroup size.
#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "smt/refine/context.h"
#include "smt/refine/goals.h"
#include "smt/refine/matcher.h"
#include "smt/refine/violation.h"

namespace lockstep::smt {

struct Failure {
  enum class Cause : uint8_t { kEffort, kDoesNotReplay, kPermissions, kUnknownFunction };
  Cause cause;
};

class Prover {
 public:
  // `assumed` holds throughout, beside each goal's share of `facts`.
  Prover(ProofContext& context, std::span<const Goal> goals, std::span<const Term> facts, Term assumed,
         uint32_t effort);

  // Each goes further than the one before it, and includes it.
  bool prove_by_structure(const Goal& goal);
  bool prove_cheaply(const Goal& goal);
  // Nothing if it is proved.
  std::optional<Failure> prove(const Goal& goal);

  // The goal's two terms, and then ever smaller parts of them that do not match by structure either.
  std::vector<std::pair<Term, Term>> unmatched_parts(const Goal& goal);

 private:
  using Assertions = std::vector<Term>;

  bool matches(const Goal& goal, Rewriter* merger);
  bool may_use(const Goal& goal, Term fact) const;
  bool may_excuse(Term fact);
  Term merge(Rewriter& self, Term term, bool with_solver);
  Term merge_as_polynomial(Term term);
  Term merge_by_solver(Term term);
  bool holds_over_integers(std::span<const Term> violation);
  bool solver_admits(Term before, Term after, Term path);
  bool is_identity(Term before, Term after);
  bool equal_across_lanes(const Node& before, const Node& after);
  Goal merged(const Goal& goal, Rewriter& merger);
  Term violation(const Goal& goal, Rewriter& settler) { return violation_of(terms_, goal, settler, taint_); }
  Assertions with_facts(Term violation, const Goal& goal, Rewriter& merger, Rewriter& settler);
  bool holds_as_circuit(const Goal& goal);
  bool holds_in_order(const Goal& goal);
  bool holds_locally(Term violation, uint32_t effort);
  Answer refine(Assertions assertions, int size);
  Answer decide(const Assertions& assertions);
  Failure::Cause explain(const Goal& goal, const Assertions& assertions);

  ProofContext& context_;
  Terms& terms_;
  std::span<const Term> facts_;
  Term assumed_;
  uint32_t effort_;
  Cone before_;
  Cone after_;
  Matcher matcher_;
  Rewriter quick_merger_;
  Rewriter solver_merger_;
  std::array<Rewriter, 3> settlers_;
  Rewriter taint_;
  std::unordered_map<Term, bool> excusing_;
};

}  // namespace lockstep::smt
