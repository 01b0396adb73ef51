// Command lines as a shell reads them.
#pragma once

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
// The same for a command that is shown: what printable() would change is spelt out within $'...'.
std::string quote_to_show(std::string_view word);
// The arguments as a line of quote_word()s.
std::string quote_command(std::span<const std::string> arguments);

// `command` with each `placeholder` turned into the environment variable `name`, quoted to suit the place where it
// stands. The shell then takes the variable's value as one word, and never reads it as a command.
std::string refer_to_variable(std::string_view command, std::string_view placeholder, std::string_view name);

// The programs of a pipeline, as far as they can be told without running it: `a` and `b` in "a x | b >y".
std::vector<std::string> programs_of_pipeline(std::string_view command);

}  // namespace lockstep
