// Keeps a rewrite from changing, in passing, what may run in 16 bits.
//
// Precision is inferred from sources, so nearly any rewrite can shift it: dropping a highp move leaves its users with
// only mediump sources, and a count of lanes is lowp though the sum that it replaces is not. Teaching each pass about
// that would mean as many chances to forget. Instead run_pass() notes the classes beforehand, and afterwards declares
// highp whatever has become narrowable, and mediump whatever has ceased to be. It leaves declared precisions alone.
#pragma once

#include <unordered_map>
#include <vector>

#include "ir/analysis/precision.h"
#include "ir/shader.h"

namespace lockstep::passes {

// Declares `instr` mediump, with the signedness of the low class `low`.
void declare_low(Instr& instr, PrecisionClass low);

class PrecisionGuard {
 public:
  explicit PrecisionGuard(const Shader& before);

  // Declares highp what may be narrowed now and could not be before.
  void pin_high(Shader& shader) const;
  // Declares mediump what was low before and is not now. Returns whether there was any; if so, call pin_high() again.
  bool restore_low(Shader& shader) const;

 private:
  struct Record {
    PrecisionAnalysis analysis;
    uint32_t id_bound;
  };

  PrecisionClass narrowing_before(const Instr& instr) const;
  PrecisionClass class_before(const Instr& instr) const;
  const PrecisionAnalysis* knowing(const Instr& instr) const;
  void pin_high(const Function& function) const;
  bool restore_low(const Function& function) const;

  std::unordered_map<const Function*, Record> records_;
};

}  // namespace lockstep::passes
