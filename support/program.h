// Runs another program.
#pragma once

#include <optional>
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

// Runs programs one after another from one Child. Forking costs more the larger we are, so whoever runs many keeps
// this.
class ProgramRunner {
 public:
  // With each "NAME=value" of `environment` added to ours. It is stopped at the time limit, on was_interrupted(), and
  // when we end in any way. However it ends, all that it started is killed too. It is also stopped if `megabytes` is
  // not 0 and they hold more memory together; its output then ends with kOutOfMemory. Fails only if it cannot be
  // started.
  Result<Exit> run(std::span<const std::string> arguments, double timeout_seconds,
                   std::span<const std::string> environment = {}, int megabytes = 0);

 private:
  std::optional<Child> supervisor_;
};

inline Result<Exit> run_program(std::span<const std::string> arguments, double timeout_seconds,
                                std::span<const std::string> environment = {}) {
  return ProgramRunner().run(arguments, timeout_seconds, environment);
}

// Replaces this process, for the body of a Child. Returns 127 if it cannot.
int execute(std::vector<std::string> arguments, std::span<const std::string> environment = {});

}  // namespace lockstep
