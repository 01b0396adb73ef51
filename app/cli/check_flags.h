// The options that the commands which load or prove shaders share.
#pragma once

#include <string>

#include "app/cli/options.h"
#include "ir/io/io.h"
#include "smt/check.h"

namespace lockstep::cli {

// --entry, --stage, -D, -I and --target-env.
void declare_loading(Options& options, LoadOptions& loading);
// --target.
void declare_target(Options& options, Target& target);
// --float.
void declare_contract(Options& options, Contract& contract);
void declare_pins(Options& options, std::vector<Assumptions::Pin>& pins);
// --assume, --pin and --robust-buffers.
void declare_assumptions(Options& options, Assumptions& assumptions);
// --compiler-timeout.
void declare_compiler_timeout(Options& options, double& seconds);
// --subgroup-size.
void declare_subgroup_size(Options& options, int& lanes, std::string help);
// --subgroup-size, --timeout, --memory and --dump-smt.
void declare_limits(Options& options, smt::CheckOptions& check);
// --float, --target, the assumptions, --assume-finite, --ignore-zero-sign and the limits.
void declare_check(Options& options, smt::CheckOptions& check);
// --require-defined.
void declare_require_defined(Options& options, smt::CheckOptions& check);

}  // namespace lockstep::cli
