// Z3, behind two questions: can these terms all be true, as bits or as numbers, and are these two equal as reals?
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "smt/terms/terms.h"

namespace lockstep::smt {

enum class Answer : uint8_t { kUnsatisfiable, kSatisfiable, kGaveUp };

// Float arithmetic, products of unknowns, divisions and bit counts are unknown functions unless listed as precise.
// So is any primitive that has a permission, and so stands for many results, and any cross-lane operation.
struct Query {
  std::vector<Term> assertions;
  std::unordered_set<Term> cut;  // Taken as unknowns, with nothing below them.
  std::unordered_set<Term> precise;
  bool all_precise = false;
  bool as_circuit = false;  // Go straight to SAT, which is quickest for a small query on bits alone.
  uint32_t effort = 0;      // In Z3's own count of steps, which repeats from run to run. 0: until the time is up.
};

// Whether listing a term as precise makes a difference.
bool is_abstracted(const Terms& terms, Term term);

// A float or boolean term, read over the reals. A term in `atoms` is the variable named by the term that it maps to.
// The others are constants, selections, decisions, signs, conversions, + * /, fma, min, max, sat and comparisons.
struct RealExpression {
  Term root;
  std::unordered_map<Term, Term> atoms;
};

class Solver {
 public:
  Solver(Terms& terms, std::string dump_directory);
  ~Solver();
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;

  Answer solve(const Query& query);
  // After kSatisfiable: the terms that the query reached. The calls and the abstracted operations among them have
  // values, and so have their arguments.
  std::span<const Term> reached() const;
  uint64_t value(Term term) const;

  // Whether they cannot all be true, by linear arithmetic. It settles divisions by constants, which bits do not.
  bool is_impossible_over_integers(std::span<const Term> conditions, uint32_t effort);

  // The same by signs, magnitudes and what rounding keeps of their order. It settles comparisons and minima of floats.
  bool is_impossible_in_order(std::span<const Term> conditions, uint32_t effort);

  // Whether, wherever `before` divides by no zero, `after` does not either and they agree.
  bool equal_as_reals(const RealExpression& before, const RealExpression& after, uint32_t effort);

  int queries() const { return queries_; }

 private:
  struct State;

  State& state();

  Terms& terms_;
  std::string dump_directory_;
  std::unique_ptr<State> state_;  // Made on first use: many checks never get here.
  int queries_ = 0;
};

}  // namespace lockstep::smt
