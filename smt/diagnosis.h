// From the goal that a proof failed on to a Where.
#pragma once

#include "ir/interp/compare/compare.h"
#include "smt/encode/encoding.h"
#include "smt/where.h"

namespace lockstep::smt {

// What the failed goal was about, and the terms that stand for its smallest unrelated pair.
struct Stuck {
  std::string subject;
  Term before = kNoTerm;
  Term after = kNoTerm;
  const Instr* before_instr = nullptr;
  const Instr* after_instr = nullptr;
};

// `runs` are all that the interpreter made. `ran_out` says that a limit ended the check.
Where diagnose(const Terms& terms, const Stuck& stuck, const Shader& before, const Search& runs,
               const CompareOptions& options, bool ran_out);

}  // namespace lockstep::smt
