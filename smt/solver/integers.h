// Terms as Z3's unbounded integers, in which multiplying and dividing by a constant are linear.
#pragma once

#include <unordered_map>
#include <vector>

#include "smt/solver/z3_builder.h"
#include "smt/terms/terms.h"

namespace lockstep::smt {

// A term is its value read as unsigned. One that is not linear is an unknown within its range.
class IntegerTranslator : Z3Builder {
 public:
  IntegerTranslator(Z3_context context, const Terms& terms) : Z3Builder(context), terms_(terms) {}

  Z3_ast operator()(Term term);

  std::vector<Z3_ast> ranges;

 private:
  using Wide = __int128_t;

  Z3_ast translate(Term term);
  Z3_ast primitive(Term term);
  Z3_ast by_constant(const Node& node);
  Z3_ast unwrapped(Term term);
  Z3_ast as_signed(Term term);
  Z3_ast integer(Wide value) const;
  Z3_ast times(Z3_ast a, Wide factor) const { return pair(Z3_mk_mul, integer(factor), a); }
  // These round down.
  Z3_ast over(Z3_ast a, Wide divisor) const { return Z3_mk_div(z_, a, integer(divisor)); }
  Z3_ast wrap(Z3_ast a, int width) const { return Z3_mk_mod(z_, a, integer(Wide{1} << width)); }

  const Terms& terms_;
  std::unordered_map<Term, Z3_ast> translated_;
};

}  // namespace lockstep::smt
