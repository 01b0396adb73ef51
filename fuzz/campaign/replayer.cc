#include "fuzz/campaign/replayer.h"

#include <cstdio>
#include <cstdlib>

#include "fuzz/targets/worker.h"
#include "support/directories.h"
#include "support/files.h"
#include "support/interrupts.h"
#include "support/program.h"
#include "support/strings.h"

namespace lockstep::fuzz {

std::optional<Failure> Replayer::operator()(std::string_view input, bool sanitized) const {
  const Result<TemporaryDirectory> scratch = TemporaryDirectory::create();
  if (!scratch || !write_file_atomically(*scratch / "input", input)) return std::nullopt;
  Settings alone = settings;
  alone.directory.clear();
  alone.thorough = true;
  const auto test = [&] {
    setenv("TMPDIR", scratch->path().c_str(), 1);
    if (!sanitized) {
      Worker::start(alone)->test(input);
      return 0;
    }
    setenv("ASAN_OPTIONS", "malloc_context_size=16:quarantine_size_mb=64", 0);
    return execute({sanitized_program, "-artifact_prefix=" + (*scratch / ""), *scratch / "input"},
                   to_environment(alone));
  };
  // A compiler runs once for the failure, and again for each flag that might be left out.
  constexpr double kMostRuns = 64;
  const Exit exit =
      Child(test, {.log = *scratch / "log"}).finish(timeout_seconds + (kMostRuns * settings.outside_seconds()), [&] {
        return was_interrupted() || (cancelled && cancelled());
      });
  if (exit.succeeded() || exit.end == Exit::End::kInterrupted) return std::nullopt;
  const std::string output = read_file(*scratch / "log").value_or(exit.output);
  if (has_tested(output)) return read_failure(output, exit.timed_out());
  const std::string_view said = trim(output);
  std::fputs(cat("warning: the sanitizers do not run here: ", said.substr(said.rfind('\n') + 1), '\n').c_str(), stderr);
  return std::nullopt;
}

}  // namespace lockstep::fuzz
