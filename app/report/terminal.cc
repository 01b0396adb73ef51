#include "app/report/terminal.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "support/strings.h"
#include "support/unicode.h"

namespace lockstep::report {
namespace {

constexpr std::string_view kBold = "\033[1;3";

bool is_terminal(bool for_stderr) { return isatty(for_stderr ? STDERR_FILENO : STDOUT_FILENO) != 0; }

// How much of the start of `text` is a word as paint() gives it.
size_t painted_length(std::string_view text, bool for_stderr) {
  const std::string_view rest = text.substr(std::min(text.size(), kBold.size() + 2));
  const std::string painted = paint(rest.substr(0, rest.find_first_not_of("abcdefghijklmnopqrstuvwxyz")), for_stderr);
  return painted.starts_with(kBold) && text.starts_with(painted) ? painted.size() : 0;
}

}  // namespace

bool stderr_is_terminal() { return is_terminal(true); }

std::string paint(std::string_view verdict, bool for_stderr) {
  const char* no_color = std::getenv("NO_COLOR");
  if (!is_terminal(for_stderr) || (no_color != nullptr && *no_color != '\0')) return std::string(verdict);
  const bool is_open = verdict == "bounded" || verdict == "unknown" || verdict == "unsupported";
  return cat(kBold, verdict == "proved" ? 2 : is_open ? 3 : 1, "m", verdict, "\033[0m");
}

std::string for_terminal(std::string_view text, bool for_stderr) {
  std::string shown;
  const auto keep = [&](size_t count) {
    shown += text.substr(0, count);
    text.remove_prefix(count);
  };
  for (const std::string_view redraws : {"\r", "\033[K"}) {
    if (for_stderr && text.starts_with(redraws) && is_terminal(true)) keep(redraws.size());
  }
  while (!text.empty()) {
    keep(text.starts_with(kBold) ? painted_length(text, for_stderr) : 0);
    const std::string_view plain = text.substr(0, text.find(kBold, 1));
    shown += printable(plain, "\n\t");
    text.remove_prefix(plain.size());
  }
  return shown;
}

}  // namespace lockstep::report
