// Proves refinement by structure: walks a term of BEFORE beside one of AFTER, and at each step asks whether what AFTER
// has there is one of the things that BEFORE permits. This is where the precision and algebraic contracts are used.
//
// Each rule is a function `by_...`, with the argument for it at its definition and a test of its name in
// tests/smt/matcher_test.cc. A rule that does not apply says false, which is always sound.
#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>

#include "ir/contract.h"
#include "smt/encode/lane_domain.h"
#include "smt/refine/candidates.h"
#include "smt/solver/solver.h"

namespace lockstep::smt {

class Matcher {
 public:
  Matcher(Terms& terms, Solver& solver, Simulation& simulation, const Contract& contract, const Cone& before,
          const Cone& after, SubgroupSizes sizes = {});

  // Whether, on `path`, BEFORE may do all that AFTER may. `path` is made of AFTER's conditions. May miss.
  bool admits(Term before, Term after, Term path);
  // A term of AFTER that `before` admits on every path, or kNoTerm. It may be narrower.
  Term partner(Term before);
  // A boolean of BEFORE, with each atom that has a partner replaced by it.
  Term resolve(Term condition) { return resolver_(condition); }
  // Whether two integers are equal once multiplied out. May miss.
  bool is_same_polynomial(Term before, Term after);
  Candidates& candidates() { return candidates_; }

  // AFTER may give some lanes one of the things that BEFORE may be, and other lanes another.
  // Not so once an encoding has counted on a value that BEFORE leaves open being the same in all lanes.
  bool refines_per_lane = true;

 private:
  // What the user of a float lets happen to it: nothing; a rounding to 16 bits; or evaluation in more bits.
  enum class Tolerance : uint8_t { kNone, kRounded, kWider };

  // Wherever `path` holds, `after` is one of the things that `before` may be, within `tolerance`. Floats of different
  // widths are compared by value.
  struct Claim {
    Term before;
    Term after;
    Term path = kTrue;
    Tolerance tolerance = Tolerance::kNone;

    // The same of two other terms.
    Claim of(Term b, Term a) const { return {b, a, path, tolerance}; }
    Claim with(Tolerance other) const { return {before, after, path, other}; }
    bool operator==(const Claim&) const = default;
  };
  struct ClaimHash {
    size_t operator()(const Claim& claim) const;
  };

  // matcher.cc
  bool holds(Claim claim);
  bool remembered(const Claim& claim);
  bool compare(Claim claim);
  bool compare_conditions(const Claim& claim);
  bool compare_atom(const Claim& claim);
  Term peel(Term term, Term path, bool is_before);
  Term find_partner(Term before);

  // structure_rules.cc
  bool by_constant(const Claim& claim);
  bool by_sign_of_constant(const Claim& claim);
  bool parts_lanes(const Claim& claim) const;
  bool by_cases(const Claim& claim);
  bool by_saturating_again(const Claim& claim);
  bool by_polynomial(const Claim& claim);
  bool by_decided_pick(const Claim& claim);
  bool by_same_operation(const Claim& claim);
  bool by_same_across_lanes(const Node& before, const Node& after);
  bool by_identity(const Claim& claim);

  // precision_rules.cc
  bool by_precision(const Claim& claim);
  bool by_integer_width(const Claim& claim);
  bool by_full_width_operand(const Claim& claim);
  bool by_dropped_narrowing(const Claim& claim);
  bool by_idle_flush(const Claim& claim);
  bool by_rounding(const Claim& claim);
  bool by_wider_evaluation(const Claim& claim);
  bool widths_allowed(const Node& before, const Node& after, Tolerance tolerance) const;

  // algebra.cc
  bool by_algebra(const Claim& claim);
  bool by_real_identity(Term before, Term after, bool cut);

  // float_steps.cc
  bool by_single_step(const Claim& claim);
  bool by_fusion(const Claim& claim);
  bool by_reciprocal(const Claim& claim);
  bool by_formula(const Claim& claim);

  // regrouping.cc
  bool by_regrouping(Term before, Term after);
  bool by_common_factor(Term before, Term after);

  Terms& terms_;
  Solver& solver_;
  Simulation& simulation_;
  Contract contract_;
  SubgroupSizes sizes_;
  const Cone& after_;
  Candidates candidates_;
  Rewriter resolver_;
  std::unordered_map<Claim, bool, ClaimHash> known_;
  std::unordered_map<Term, Term> partners_;
  size_t case_steps_ = 0;
  size_t polynomial_steps_ = 1000000;  // That are left.
};

// `term` without the conversions to a wider float that it ends in. They keep its value.
Term without_widening(const Terms& terms, Term term);
// These give one of their operands or a constant, sign aside, so they commute with rounding and with widening.
constexpr bool commutes_with_rounding(Prim prim) { return picks(prim) || prim == Prim::kFNeg || prim == Prim::kFAbs; }

}  // namespace lockstep::smt
