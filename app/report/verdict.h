// A verdict of the checker as text, as JSON and as a case of a report.
#pragma once

#include <string>

#include "app/report/counterexample.h"
#include "app/report/json.h"
#include "app/report/report.h"
#include "smt/check.h"

namespace lockstep::report {

// "proved: REASON", the assumptions, and any counterexample. Ends with a newline.
std::string describe(const smt::CheckResult& result, const Sources& sources = {}, bool for_stderr = false);
// Adds `verdict`, `reason` and the rest to a JSON object.
void add_verdict(Json& json, const smt::CheckResult& result);

// How far a verdict is from `proved`. Several checks together get the verdict of the worst.
int severity(smt::Verdict verdict);

// Only `refuted` counts as failed.
Case to_case(std::string name, const smt::CheckResult& result);

}  // namespace lockstep::report
