// The subcommands of this program. app/cli/commands.cc lists those of `lockstep`.
#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "app/cli/command.h"

namespace lockstep::cli {

struct CommandEntry {
  std::string_view name;
  std::string_view summary;
  std::string_view example;
  std::unique_ptr<Command> (*make)();
};

std::span<const CommandEntry> all_commands();

}  // namespace lockstep::cli
