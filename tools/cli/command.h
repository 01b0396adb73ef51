// What a subcommand of `lockstep` is. A new one is a file in this folder and a line in commands.inc.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "ir/support/result.h"
#include "tools/cli/options.h"
#include "tools/report/json.h"

namespace lockstep::cli {

using report::Json;

inline constexpr int kExitOk = 0;
inline constexpr int kExitFinding = 1;
inline constexpr int kExitBadInput = 2;
inline constexpr int kExitInconclusive = 3;

// Raised when a member of any command's JSON goes away or changes its meaning.
inline constexpr int kJsonSchema = 1;

class Command {
 public:
  virtual ~Command() = default;

  // --json and --help are added for it.
  virtual void declare(Options& options) = 0;
  // Returns the exit code. An error is printed for it, and exits 2, or 3 if it is `unsupported`.
  virtual Result<int> run() = 0;

  bool wants_json = false;
  // With --json this is all that goes to stdout, once run() returns. It starts with `schema` and `command`.
  Json json = Json::object();

 protected:
  // Writes to stdout, unless --json was given.
  void print(std::string_view text) const;
};

// Writes progress to stderr.
void note(std::string_view text);
bool stderr_is_terminal();
// A verdict in its colour, if that stream is a terminal and NO_COLOR is not set.
std::string paint(std::string_view verdict, bool for_stderr = false);

}  // namespace lockstep::cli
