// Whether one shader is free of undefined behaviour on every input, as a robustness pass promises.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/interp/compare/compare.h"
#include "smt/attempt.h"

namespace lockstep::smt {

struct DefinednessCheck {
  bool proved = false;
  std::vector<std::string> assumptions = {};                    // Of the proof, in words.
  std::optional<Counterexample> counterexample = std::nullopt;  // Replayed and explained.
  std::string subject = {};                                     // With neither: where it is stuck, and why.
  std::string obstacle = {};
};

// Races and divergent barriers are left out, and so are empty run-time arrays, into which no index can be clamped.
DefinednessCheck check_definedness(const ProofContext& context, const Subject& shader, EncodeOptions way,
                                   CompareOptions runs);

}  // namespace lockstep::smt
