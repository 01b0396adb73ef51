// What all attempts at one check share.
#pragma once

#include <cstdint>
#include <functional>
#include <unordered_map>

#include "ir/contract.h"
#include "smt/encode/lane_domain.h"
#include "smt/refine/simulation.h"
#include "smt/solver/solver.h"

namespace lockstep::smt {

enum class Means : uint8_t { kTerms, kAbstract, kRefined };

struct ProofContext {
  Terms& terms;
  Solver& solver;
  Simulation& simulation;
  Contract contract;
  SubgroupSizes sizes;
  // Called with each model, to replay it. `size` is that for which lanes were spelt out, or 0. It may throw.
  std::function<void(int size)> replay;
  Means means = Means::kTerms;                     // The dearest that was used.
  bool refines_per_lane = true;                    // See Matcher::refines_per_lane.
  std::unordered_map<Term, bool> impossible = {};  // The solver's answers to the encoder's questions.
};

}  // namespace lockstep::smt
