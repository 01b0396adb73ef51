// What a campaign tests, as its directory remembers it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fuzz/settings.h"

namespace lockstep::fuzz {

struct Subject {
  Mode mode = Mode::kPasses;
  std::vector<std::string> passes = {};  // Empty for all.
  std::string compiler = {};             // Empty also if an old campaign has left no trace of it.
  std::vector<std::string> flags = {};
  double compiler_seconds = 0;  // 0 if it is not known.
};

// Nothing if the directory holds no campaign, or an old one that has kept nothing. For a campaign from before the
// file `subject`, it is worked out from the cases and reports.
Result<std::optional<Subject>> read_subject(const std::string& directory);
// Makes the settings the subject of their campaign. Fails if failures of another subject await triage, which would then
// not happen again. An old campaign gets back those that were filed away like that.
Result<> adopt_subject(const Settings& settings);

// Whether the input is one that a campaign in this mode can have made.
bool belongs_to(Mode mode, std::string_view input);

}  // namespace lockstep::fuzz
