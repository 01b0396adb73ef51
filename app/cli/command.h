// What a subcommand of `lockstep` is. A new one is a file in this folder and a line in commands.inc.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "app/cli/options.h"
#include "app/report/json.h"
#include "app/report/terminal.h"
#include "support/result.h"

namespace lockstep::cli {

using report::Json;
using report::paint;
using report::stderr_is_terminal;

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
  std::vector<Argument> given;
  // If run() sets it, the program dies of this signal once all is printed.
  int ending_signal = 0;

  // Writes to stdout, unless --json was given. No control character gets through but newlines and tabs.
  void print(std::string_view text) const;
  // The same for stderr.
  void note(std::string_view text) const;
  // From now on, a newline within this name is shown as an escape too, whichever message quotes it.
  void guard(std::string_view name);
  std::string guarded(std::string_view text) const;

 private:
  std::vector<std::string> names_;
};

// Writes progress to stderr.
void note(std::string_view text);

}  // namespace lockstep::cli
