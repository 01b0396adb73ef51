// Finds the terms of AFTER that a term of BEFORE may have become. What it offers still has to be proved.
#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "smt/refine/simulation.h"
#include "smt/terms/terms.h"

namespace lockstep::smt {

class Candidates {
 public:
  Candidates(Terms& terms, Simulation& simulation, const Cone& before, const Cone& after)
      : terms_(terms), simulation_(simulation), before_(before), after_(after) {}

  // Those that are the same formula but for permissions, precision, the laws of a field, and maybe constants.
  std::vector<Term> by_formula(Term term);
  // Those with the same values in the simulation. For a boolean, also the negations of those with the opposite.
  std::vector<Term> by_samples(Term term);
  // Whether the two would be offered for each other by by_formula().
  bool alike(Term a, Term b) { return fingerprint(a, kBlind) == fingerprint(b, kBlind); }

 private:
  enum Mode : uint8_t { kExact, kBlind };
  using Index = std::unordered_map<uint64_t, std::vector<Term>>;

  uint64_t fingerprint(Term term, Mode mode);
  uint64_t of_primitive(const Node& node, Mode mode);
  void offer(const Index& index, uint64_t key, Term term, std::vector<Term>& found) const;

  Terms& terms_;
  Simulation& simulation_;
  const Cone& before_;
  const Cone& after_;
  std::array<std::unordered_map<Term, uint64_t>, 2> fingerprints_;
  std::array<Index, 2> formulas_;
  Index samples_;
};

}  // namespace lockstep::smt
