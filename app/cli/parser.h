// Reads a command line into the variables that Options names. Only parser.cc sees CLI11.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "app/cli/options.h"
#include "support/result.h"

namespace lockstep::cli {

// Also returns what was given, in the order of the options.
Result<std::vector<Argument>> parse_arguments(const Options& options, std::span<const std::string> arguments);

// The usage line and the table of options. `program` is as in "lockstep check".
std::string describe(const Options& options, const std::string& program, const std::string& summary);

}  // namespace lockstep::cli
