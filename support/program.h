// Runs another program.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/child.h"
#include "support/result.h"

namespace lockstep {

inline constexpr std::string_view kOutOfMemory = "it was stopped for taking too much memory\n";

// The file that a program's name stands for, by PATH unless it has a slash.
Result<std::string> find_program(const std::string& name);

// Runs it in a Child, with each "NAME=value" of `environment` added to ours. It is stopped at the time limit, on
// was_interrupted(), and when we end in any way. However it ends, all that it started is killed too.
// So it is if `megabytes` is not 0 and they hold more memory together; its output then ends with kOutOfMemory.
// Fails only if it cannot be started.
Result<Exit> run_program(std::span<const std::string> arguments, double timeout_seconds,
                         std::span<const std::string> environment = {}, int megabytes = 0);

// Replaces this process, for the body of a Child. Returns 127 if it cannot.
int execute(std::vector<std::string> arguments, std::span<const std::string> environment = {});

}  // namespace lockstep
