#include "app/cli/command.h"

#include <cstdio>

namespace lockstep::cli {

void Command::print(std::string_view text) const {
  if (!wants_json) std::fwrite(text.data(), 1, text.size(), stdout);
}

void note(std::string_view text) {
  std::fflush(stdout);
  std::fwrite(text.data(), 1, text.size(), stderr);
}

}  // namespace lockstep::cli
