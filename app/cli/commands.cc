#include "app/cli/commands.h"

#include <array>

namespace lockstep::cli {

#define COMMAND(name, summary, example) std::unique_ptr<Command> make_##name##_command();
#include "app/cli/commands.inc"

std::span<const CommandEntry> all_commands() {
  static constexpr auto kCommands = std::to_array<CommandEntry>({
#define COMMAND(name, summary, example) {#name, summary, example, make_##name##_command},
#include "app/cli/commands.inc"
  });
  return kCommands;
}

}  // namespace lockstep::cli
