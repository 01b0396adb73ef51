#include "app/cli/command.h"

#include <algorithm>
#include <cstdio>
#include <functional>

#include "support/strings.h"
#include "support/unicode.h"

namespace lockstep::cli {

void Command::print(std::string_view text) const {
  if (!wants_json) std::fputs(report::for_terminal(guarded(text), false).c_str(), stdout);
}

void Command::note(std::string_view text) const { cli::note(guarded(text)); }

void Command::guard(std::string_view name) {
  // At its end, a newline cannot be told from the one that ends the message, and nothing of the name follows it.
  name = name.substr(0, name.find_last_not_of('\n') + 1);
  if (name.contains('\n')) names_.emplace_back(name);
}

std::string Command::guarded(std::string_view text) const {
  std::string shown(text);
  // The longest first, since one may be a part of another.
  std::vector<std::string_view> names(names_.begin(), names_.end());
  std::ranges::sort(names, std::greater(), &std::string_view::size);
  for (const std::string_view name : names) shown = replace_all(std::move(shown), name, printable(name));
  return shown;
}

void note(std::string_view text) {
  std::fflush(stdout);
  std::fputs(report::for_terminal(text, true).c_str(), stderr);
}

}  // namespace lockstep::cli
