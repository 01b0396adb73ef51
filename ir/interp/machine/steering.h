// The part of a loop's state that decides whether it ends. If that part repeats, the loop never does end, whatever
// becomes of its sums.
#pragma once

#include <vector>

#include "ir/instr.h"

namespace lockstep::interp {

struct Steering {
  std::vector<const Instr*> phis;  // Those of its header on which some branch in it depends.
  bool reads_memory = false;       // Some branch depends on what a store or another lane may change.
};

Steering steering_of(const Instr& loop);

}  // namespace lockstep::interp
