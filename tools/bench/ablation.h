// A plainer checker, made of the real one's parts, which shows what each of its stages buys.
#pragma once

#include <cstdint>

#include "smt/check.h"

namespace lockstep::bench {

// Each includes those before it.
enum class Stages : uint8_t {
  kDirect,   // Loops unrolled, lanes spelt out, and every operation in Z3's own theories.
  kTerms,    // Normalised terms, matched by their structure.
  kTesting,  // Trials on special and random values.
};

// Under the exact contract.
smt::Verdict check_with(Stages stages, const Shader& before, const Shader& after, double timeout_seconds);

}  // namespace lockstep::bench
