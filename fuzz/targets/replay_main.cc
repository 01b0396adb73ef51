// replay PATH...: runs the fuzz target once on each file, in one process and without an engine, as a coverage tool or
// a debugger needs. The environment says what is tested: see fuzz/settings.h.
#include <cstdio>

#include "fuzz/oracles/oracles.h"
#include "support/directories.h"
#include "support/files.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

// Returns how many inputs failed.
Result<int> replay(const std::string& path, const Settings& settings, Tally& tally) {
  const std::vector<std::string> names = list_directory(path);
  if (names.empty()) {
    return read_file(path).transform([&](const std::string& input) {
      Coverage none(false);
      const std::optional<Failure> failure = judge(input, settings, tally, none);
      if (failure) std::puts(cat(path, ": ", failure->signature()).c_str());
      return failure ? 1 : 0;
    });
  }
  Result<int> failures = 0;
  for (const std::string& name : names) {
    failures = failures.and_then([&](int sum) {
      return replay(cat(path, '/', name), settings, tally).transform([&](int more) { return sum + more; });
    });
  }
  return failures;
}

}  // namespace
}  // namespace lockstep::fuzz

int main(int argc, char** argv) {
  using namespace lockstep;
  fuzz::Tally tally;
  bool failed = false;
  for (const char* path : std::span(argv, argc).subspan(1)) {
    const Result<int> failures = fuzz::settings_from_environment().and_then(
        [&](const fuzz::Settings& settings) { return fuzz::replay(path, settings, tally); });
    if (!failures) {
      std::fprintf(stderr, "%s\n", failures.error().message.c_str());
      return 2;
    }
    failed |= *failures != 0;
  }
  std::puts(cat("replayed ", tally.get(fuzz::kInputsRow, fuzz::Count::kRuns), " inputs").c_str());
  return failed ? 1 : 0;
}
