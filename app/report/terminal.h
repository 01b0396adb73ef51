// What depends on whether a person is watching.
#pragma once

#include <string>
#include <string_view>

namespace lockstep::report {

bool stderr_is_terminal();
// A verdict in its colour, if that stream is a terminal and NO_COLOR is not set.
std::string paint(std::string_view verdict, bool for_stderr = false);
// `text` as printable() gives it, with its lines and tabs. On a terminal it keeps what paint() adds, and a "\r" or an
// erased line at its start.
std::string for_terminal(std::string_view text, bool for_stderr);

}  // namespace lockstep::report
