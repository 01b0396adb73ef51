// The generated shaders on which throughput and proofs are measured.
#pragma once

#include <cstdint>

#include "fuzz/case.h"
#include "passes/pass.h"

namespace lockstep::bench {

// A fresh case for one pass, with options and a target as in fuzzing, and what the pass made of it.
struct Sample {
  fuzz::Case input;
  passes::Step step;
  Shader after;
  bool changed;
};

Sample make_sample(const passes::Pass& pass, uint64_t seed);

struct Round {
  double shaders = 0;
  double instructions = 0;
  double seconds = 0;
};
// For that long: generates a shader, runs a pass, validates the result, and compares the two in 8 lanes.
Result<Round> run_bare_loop(double seconds);

}  // namespace lockstep::bench
