// Shows what the interpreter found, above all a counterexample, to a person or to a program.
#pragma once

#include <span>
#include <string>

#include "app/report/json.h"
#include "app/report/sources.h"
#include "app/report/table.h"
#include "ir/interp/compare/compare.h"
#include "ir/interp/compare/error_report.h"
#include "ir/interp/machine/run.h"

namespace lockstep::report {

// One side of an observation: its value, or why it has none.
std::string describe_side(const Observation& observation, const Scalar& side);

std::string to_text(const Counterexample& counterexample, const Sources& sources = {});

Json to_json(const Scalar& scalar);
Json lanes_to_json(const LaneMask& mask);
Json to_json(std::span<const NamedValue> values);
Json to_json(const ErrorReport& report);
Json to_json(const Counterexample& counterexample);

}  // namespace lockstep::report
