// One way to try a proof: encode both shaders in some manner, pair their loops, and prove the goals.
#pragma once

#include <cstdint>
#include <string>

#include "smt/diagnosis.h"
#include "smt/encode/encoding.h"
#include "smt/refine/prover.h"

namespace lockstep::smt {

struct Attempt {
  bool proved = false;
  bool cut_short = false;      // Proved only for runs within the iterations that were unrolled.
  bool gave_up = false;        // More effort might do it.
  bool has_loops = false;      // Some loop was summarised.
  bool fails_at_loop = false;  // Or at effects that cannot be paired.
  bool has_unrolled = false;   // Some loop was unrolled because the other shader lacks it.
  bool has_uniform_rewrite = false;
  bool has_fixed_store = false;
  bool has_unmatched_effects = false;
  bool has_atomics = false;       // On a uniform address, in both.
  bool writes_nothing = false;    // BEFORE leaves nothing that others could see.
  bool may_be_undefined = false;  // It has an undefined value, or a condition for undefined behaviour.
  bool gains_permission = false;  // That is the obstacle.
  std::string obstacle;           // Why it is not proved.
  std::vector<Term> facts;        // Of BEFORE.
};

// An effort of kStructureOnly asks the solver for nothing but identities of the reals.
inline constexpr uint32_t kStructureOnly = 1;

// `stuck`, if given, is kept at the goal being worked on, so that it is there too when a limit ends the attempt.
Attempt attempt_proof(ProofContext& context, Subject& before, Subject& after, const EncodeOptions& options,
                      uint32_t effort, Stuck* stuck = nullptr);

// Tries to prove that one shader has no undefined behaviour, races and divergent barriers aside.
Attempt prove_defined(ProofContext& context, Subject& subject, const EncodeOptions& options, uint32_t effort,
                      Stuck* stuck);

// How well the loops of two shaders keep in step in the simulation.
struct Fit {
  int out_of_step = 0;  // Of AFTER's loops.
  int spare = 0;        // BEFORE's loops that have no partner.
  bool has_fixed_store = false;
  std::array<std::set<const Instr*>, 2> suspects = {};  // The loops of BEFORE and of AFTER where the trouble starts.
};
Fit measure_fit(ProofContext& context, Subject& before, Subject& after, const EncodeOptions& options);

}  // namespace lockstep::smt
