// The direct encoding of operations across lanes: spelt out lane by lane, for one subgroup size.
#pragma once

#include <map>

#include "smt/terms/terms.h"

namespace lockstep::smt {

// Crossings within a summarised loop, derivatives and float folds (whose order is open) stay unknown functions.
class Opening {
 public:
  Opening(Terms& terms, int size);

  Term open(Term term) { return opener_(term); }
  // An opened term, as `lane` sees it.
  Term in_lane(Term term, Term lane);

  static bool can_open(const Node& node);

 private:
  Term spell_out(const Node& node);
  Term fold(const Node& node, Term mask, Term operand);
  Term takes_part(Term mask, Term lane);

  Terms& terms_;
  int size_;
  Rewriter opener_;
  std::map<Term, Rewriter> lanes_;
};

}  // namespace lockstep::smt
