// The options that the commands which load or prove shaders share, and how they show a verdict.
#pragma once

#include <string>

#include "ir/io/io.h"
#include "smt/check.h"
#include "tools/cli/options.h"
#include "tools/report/counterexample.h"
#include "tools/report/json.h"

namespace lockstep::cli {

// --entry and --stage.
void declare_loading(Options& options, LoadOptions& loading);
// --target.
void declare_target(Options& options, Target& target);
// --float.
void declare_contract(Options& options, Contract& contract);
// --assume, --pin and --robust-buffers.
void declare_assumptions(Options& options, Assumptions& assumptions);
// --subgroup-size.
void declare_subgroup_size(Options& options, int& lanes, std::string help);
// --subgroup-size, --timeout, --memory and --dump-smt.
void declare_limits(Options& options, smt::CheckOptions& check);
// --float, --target, the assumptions and the limits.
void declare_check(Options& options, smt::CheckOptions& check);

// "proved: REASON", the assumptions, and any counterexample. Ends with a newline.
std::string describe(const smt::CheckResult& result, const report::Sources& sources = {}, bool for_stderr = false);
// Adds `verdict`, `reason` and the rest to a JSON object.
void add_verdict(report::Json& json, const smt::CheckResult& result);

// How far a verdict is from `proved`. Several checks together get the verdict of the worst.
int severity(smt::Verdict verdict);

}  // namespace lockstep::cli
