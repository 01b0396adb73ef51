// Runs each loop of an encoding for a few steps in the simulation, as evidence for a guess.
#pragma once

#include <cstdint>
#include <vector>

#include "smt/encode/encoding.h"
#include "smt/refine/simulation.h"

namespace lockstep::smt {

// The samples of each step, one step after the other.
using Column = std::vector<uint64_t>;

// What a loop's slots held at the start of each step. Steps go on after the loop would have ended, since an
// iteration that ordinary inputs never reach still tells slots apart; `live` says which steps were real.
struct Trace {
  std::vector<Column> slots;
  std::vector<Column> firsts;  // What each slot held when the loop was entered.
  std::vector<Column> arrays;  // A hash of what the step wrote to each.
  Column live;
  Column repeats;
};

// One for each of its loops.
std::vector<Trace> trace_loops(Terms& terms, Simulation& simulation, const Encoding& encoding);

}  // namespace lockstep::smt
