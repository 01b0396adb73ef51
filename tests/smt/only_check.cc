// Makes a `lockstep` with nothing but `check`, so that an edit to a pass does not run the checker's long tests again.
#include "app/cli/commands.h"

namespace lockstep::cli {

std::unique_ptr<Command> make_check_command();

std::span<const CommandEntry> all_commands() {
  static constexpr CommandEntry kCheck = {.name = "check", .make = make_check_command};
  return {&kCheck, 1};
}

}  // namespace lockstep::cli
