// The end of an audit: its findings, its counts, and why the rest was not proved.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "app/audit/record.h"
#include "app/audit/shaders.h"
#include "app/report/json.h"
#include "fuzz/compiler/known_findings.h"

namespace lockstep::audit {

struct Audited {
  ShaderFile file;
  Record record;
  bool is_known = false;  // A finding that the file of known findings lists.
  size_t times = 1;       // Where no report lists them, like steps that need no attention are one entry.

  bool is_new_finding() const { return record.is_finding() && !is_known; }
  bool fails_strict() const { return is_inconclusive() || record.vacuous; }
  bool is_inconclusive() const { return !record.is_finding() && !record.is_proved() && record.verdict != "skipped"; }
};

struct Summary {
  std::vector<Audited> shaders;
  std::vector<KnownFindings::Entry> stale;
  std::string known_path;
  std::string subject;  // What was run on each shader.
  std::vector<std::string> warnings;
  double seconds = 0;
  bool is_of_steps = false;  // Each entry is a step of a log, with its pass as the culprit.

  // Marks the known findings. An entry is stale if it names an audited shader that has no such finding, or, where
  // `is_whole` says that nothing was left out, a shader that is gone. Any other entry is a campaign's.
  void apply(KnownFindings known, bool is_whole);
};

std::string to_text(const Summary& summary);
void add_to_json(report::Json& json, const Summary& summary);
std::string describe_passes(const Summary& summary);
report::Json passes_to_json(const Summary& summary);
// "[#####...............] 212/863  1 finding". A total of 0 is one that is not known.
std::string progress_line(size_t done, size_t total, size_t findings);

}  // namespace lockstep::audit
