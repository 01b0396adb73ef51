// Shows a counterexample to a person or to a program.
#pragma once

#include <span>
#include <string>

#include "ir/interp/compare.h"
#include "tools/report/json.h"
#include "tools/report/table.h"

namespace lockstep::report {

// "0.1 (0x3dcccccd)", "-1 (0xffffffff)", "7", "true".
std::string describe(const Scalar& scalar);
// "0-2, 5".
std::string describe_lanes(const Inputs& inputs);
// One side of an observation: its value, or why it has none.
std::string describe_side(const Observation& observation, const Scalar& side);

// The files that the locations in a counterexample refer to. Their lines are quoted if they can be read.
struct Sources {
  std::string before;
  std::string after;
};

std::string to_text(const Counterexample& counterexample, const Sources& sources = {});

Json to_json(const Scalar& scalar);
Json lanes_to_json(const Inputs& inputs);
Json to_json(const Counterexample& counterexample);

}  // namespace lockstep::report
