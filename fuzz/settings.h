// What a fuzzer is asked to test. A campaign hands it to its workers in the environment.
#pragma once

#include <string>
#include <vector>

#include "fuzz/case.h"
#include "passes/pass.h"

namespace lockstep::fuzz {

struct Settings {
  Mode mode = Mode::kPasses;
  std::vector<const passes::Pass*> passes;  // Never empty.
  std::string compiler;                     // A shell command with {in} and {out}.
  double compiler_seconds = 0;              // Its time limit, or a driver's.
  std::string directory;                    // A campaign's. Without one, the first failure ends the process.
  bool thorough = false;                    // Runs every oracle on every case, with many more inputs.
  bool explains = true;                     // Whether a thorough run simplifies the inputs that show a difference.
  bool proves = true;                       // Whether passes and compilers are also given to the checker.
  std::vector<std::string> flags = {};      // From which the compiler's {flags} are drawn.
  bool locates = true;                      // Whether a thorough run finds the place of a crash.
  bool is_reducing = false;                 // Then a run that takes far longer than usual is taken for a hang.

  // What one input may take beyond the time for Lockstep's own work.
  double outside_seconds() const { return is_outside(mode) ? compiler_seconds : 0; }
};

// `names` is a list with commas, or empty for all passes.
Result<std::vector<const passes::Pass*>> select_passes(std::string_view names);

// "LOCKSTEP_FUZZ_MODE=passes" and so on.
std::vector<std::string> to_environment(const Settings& settings);
// What the environment leaves out follows from the program's name, if that is "fuzz_MODE" or "fuzz_pass_NAME".
Result<Settings> settings_from_environment();

}  // namespace lockstep::fuzz
