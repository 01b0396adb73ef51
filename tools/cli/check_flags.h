// The options that every command which proves something shares, and how it shows a verdict.
#pragma once

#include <string>

#include "smt/check.h"
#include "tools/cli/options.h"

namespace lockstep::cli {

// --target.
void declare_target(Options& options, Target& target);
// --float.
void declare_contract(Options& options, Contract& contract);
// --assume, --pin and --robust-buffers.
void declare_assumptions(Options& options, Assumptions& assumptions);
// --subgroup-size, --timeout, --memory and --dump-smt.
void declare_limits(Options& options, smt::CheckOptions& check);
// All of the above.
void declare_check(Options& options, smt::CheckOptions& check);

// "proved: REASON", the assumptions, and any counterexample. Ends with a newline.
std::string describe(const smt::CheckResult& result, bool for_stderr = false);

}  // namespace lockstep::cli
