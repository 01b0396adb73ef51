// The direct encoding of operations across lanes: spelt out lane by lane, for one subgroup size.
#pragma once

#include <map>

#include "smt/terms/terms.h"

namespace lockstep::smt {

// Cross-lane operations within a summarised loop, derivatives and float folds (whose order is open) stay unknown
// functions.
class LaneExpansion {
 public:
  LaneExpansion(Terms& terms, int size);

  Term expand(Term term) { return expander_(term); }
  // An expanded term, as `lane` sees it.
  Term in_lane(Term term, Term lane);

  static bool can_expand(const Node& node);

 private:
  Term spell_out(const Node& node);
  Term fold(const Node& node, Term mask, Term operand);
  Term takes_part(Term mask, Term lane);

  Terms& terms_;
  int size_;
  Rewriter expander_;
  std::map<Term, Rewriter> lanes_;
};

// The assertions of a query for one size, in a lane that runs.
std::vector<Term> expand_query(Terms& terms, std::span<const Term> assertions, int size);

}  // namespace lockstep::smt
