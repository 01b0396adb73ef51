// Float terms as Z3 reals, for the algebraic contract.
#pragma once

#include <unordered_map>

#include "smt/solver/solver.h"
#include "smt/solver/z3_builder.h"

namespace lockstep::smt {

class RealTranslator : Z3Builder {
 public:
  RealTranslator(Z3_context context, const Terms& terms, const RealExpression& expression)
      : Z3Builder(context), terms_(terms), expression_(expression) {}

  Z3_ast operator()(Term term);

  // Where the part of `term` that is evaluated divides by no zero, and its atoms are numbers.
  Z3_ast is_defined(Term term);

  bool divides = false;

 private:
  Z3_ast translate(Term term);
  Z3_ast real(double value);

  const Terms& terms_;
  const RealExpression& expression_;
  std::unordered_map<Term, Z3_ast> translated_;
  std::unordered_map<Term, Z3_ast> defined_;
};

}  // namespace lockstep::smt
