// What is checked of the files that a command is to write, before it does any work.
#pragma once

#include <span>

#include "app/cli/options.h"
#include "support/result.h"

namespace lockstep::cli {

// Fails if one cannot be written, or would replace an input or another output.
Result<> check_outputs(std::span<const Argument> arguments);

}  // namespace lockstep::cli
