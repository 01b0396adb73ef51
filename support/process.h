// Runs another program, with no shell in between.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/result.h"

namespace lockstep {

// Splits at blanks. Quotes and backslashes group as in a shell; nothing is expanded, and | > ; && are refused.
Result<std::vector<std::string>> split_command(std::string_view command);
// A word that a shell, or split_command(), reads back as it is.
std::string quote_word(std::string_view word);
// The arguments as a line of such words.
std::string quote_command(std::span<const std::string> arguments);
// The file that a program's name stands for, by PATH unless it has a slash.
Result<std::string> find_program(const std::string& name);

struct ProcessResult {
  enum class End : uint8_t { kExited, kSignalled, kTimedOut };

  End end = End::kExited;
  int code = 0;        // The exit status, or the signal.
  std::string output;  // The start of what it wrote to stdout and stderr.
  double seconds = 0;

  bool succeeded() const { return end == End::kExited && code == 0; }
};

// Its stdin is empty. It is killed at the time limit, with all that it started. Fails only if it cannot be started.
Result<ProcessResult> run_process(std::span<const std::string> arguments, double timeout_seconds);

}  // namespace lockstep
