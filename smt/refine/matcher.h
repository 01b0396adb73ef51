// Proves refinement by structure: walks a term of BEFORE beside one of AFTER, and at each step asks whether what AFTER
// has there is one of the things that BEFORE permits. This is where the precision and algebraic contracts are used.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <unordered_map>

#include "ir/contract.h"
#include "smt/refine/candidates.h"
#include "smt/solver/solver.h"

namespace lockstep::smt {

class Matcher {
 public:
  Matcher(Terms& terms, Solver& solver, Simulation& simulation, const Contract& contract, const Cone& before,
          const Cone& after);

  // Whether, on `path`, BEFORE may do all that AFTER may. `path` is made of AFTER's conditions. May miss.
  bool admits(Term before, Term after, Term path);
  // A term of AFTER that `before` admits on every path, or kNoTerm. It may be narrower.
  Term partner(Term before);
  // A boolean of BEFORE, with each atom that has a partner replaced by it.
  Term resolve(Term condition) { return resolver_(condition); }
  Candidates& candidates() { return candidates_; }

 private:
  // What the user of a value lets happen to it.
  enum class Leeway : uint8_t { kNone, kRounded, kWider };

  struct KeyHash {
    size_t operator()(const std::array<Term, 4>& key) const;
  };

  // matcher.cc
  bool admits(Term before, Term after, Term path, Leeway leeway);
  bool remembered(Term before, Term after, Term path, Leeway leeway);
  bool compare(Term before, Term after, Term path, Leeway leeway);
  bool compare_atom(Term before, Term after, Term path);
  bool by_cases(Term before, Term after, Term path, Leeway leeway);
  bool as_constant(Term before, const Node& after, Leeway leeway);
  bool by_precision(Term before, Term after, Term path, Leeway leeway);
  bool same_operation(const Node& before, const Node& after, Term path, Leeway leeway);
  bool same_crossing(const Node& before, const Node& after);
  bool widths_allowed(const Node& before, const Node& after, Leeway leeway) const;
  Term peel(Term term, Term path, bool is_before);
  Term find_partner(Term before);

  // algebra.cc
  bool by_algebra(Term before, Term after);
  bool equal_as_reals(Term before, Term after, bool cut);

  // regrouping.cc
  bool by_regrouping(Term before, Term after);
  bool same_chain(Term before, Term after, Prim prim, uint8_t permissions);

  Terms& terms_;
  Solver& solver_;
  Simulation& simulation_;
  Contract contract_;
  const Cone& after_;
  Candidates candidates_;
  Rewriter resolver_;
  std::unordered_map<std::array<Term, 4>, bool, KeyHash> known_;
  std::unordered_map<Term, Term> partners_;
  size_t case_steps_ = 0;
};

// `term` without the conversions to a wider float that it ends in. They keep its value.
Term without_widening(const Terms& terms, Term term);

}  // namespace lockstep::smt
