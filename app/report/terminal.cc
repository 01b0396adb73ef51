#include "app/report/terminal.h"

#include <unistd.h>

#include <cstdlib>

#include "support/strings.h"

namespace lockstep::report {

bool stderr_is_terminal() { return isatty(STDERR_FILENO) != 0; }

std::string paint(std::string_view verdict, bool for_stderr) {
  const char* no_color = std::getenv("NO_COLOR");
  const bool is_terminal = isatty(for_stderr ? STDERR_FILENO : STDOUT_FILENO) != 0;
  if (!is_terminal || (no_color != nullptr && *no_color != '\0')) return std::string(verdict);
  const bool is_open = verdict == "bounded" || verdict == "unknown" || verdict == "unsupported";
  return cat("\033[1;", verdict == "proved" ? 32 : is_open ? 33 : 31, "m", verdict, "\033[0m");
}

}  // namespace lockstep::report
