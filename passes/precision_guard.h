// Keeps a rewrite from changing, in passing, what may run in 16 bits.
//
// Precision is inferred from sources, so nearly any rewrite can shift it: dropping a highp move leaves its users with
// only mediump sources, and a count of lanes is lowp though the sum that it replaces is not. Teaching each pass about
// that would mean as many chances to forget. Instead run_pass() notes the classes beforehand, and afterwards declares
// highp whatever has become narrowable, and mediump whatever has ceased to be. It leaves declared precisions alone.
#pragma once

#include <unordered_map>

#include "ir/analysis/precision.h"
#include "ir/shader.h"

namespace lockstep::passes {

// Declares `instr` mediump, with the signedness of the low class `low`. Returns whether that can be said.
bool declare_low(Instr& instr, PrecisionClass low);

class PrecisionGuard {
 public:
  explicit PrecisionGuard(const Shader& before);

  // Declares highp what may be narrowed now and could not be before; and with `keep_low`, mediump what was low.
  // Says whether it declared anything.
  bool settle(Shader& after, bool keep_low) const;

 private:
  std::unordered_map<const Function*, PrecisionAnalysis> before_;
};

}  // namespace lockstep::passes
