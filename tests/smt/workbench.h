// Terms and a solver with nothing abstracted, for proving the checker's own rules.
#pragma once

#include <string>
#include <vector>

#include "smt/solver/solver.h"

namespace lockstep::smt {

struct Workbench {
  Budget budget{600, 4096, 5000};
  Terms terms{budget};
  Solver solver{terms, ""};

  Term unknown(const std::string& name, int width) { return terms.call({name}, width); }

  // Built as it stands, so that no rule helps to prove itself.
  Term raw(Prim prim, int width, const std::vector<Term>& args) {
    return terms.make({.form = Form::kPrim, .prim = prim, .width = static_cast<uint8_t>(width), .args = args});
  }
  Term raw_not(Term a) { return raw(Prim::kIte, 1, {a, kFalse, kTrue}); }

  bool is_valid(Term claim, std::vector<Term> given = {}) {
    given.push_back(raw_not(claim));
    return solver.solve({.assertions = given, .all_precise = true}) == Answer::kUnsatisfiable;
  }

  // With `any_nan`, one NaN is as good as another.
  bool are_equal(Term a, Term b, bool any_nan = false, std::vector<Term> given = {}) {
    if (any_nan) {
      const Term a_is_number = raw(Prim::kFEq, 1, {a, a});
      given.push_back(raw(Prim::kIte, 1, {a_is_number, kTrue, raw(Prim::kFEq, 1, {b, b})}));
    }
    return is_valid(raw(Prim::kEq, 1, {a, b}), given);
  }
};

}  // namespace lockstep::smt
