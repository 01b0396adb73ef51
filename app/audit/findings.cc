#include "app/audit/findings.h"

#include "app/audit/cache.h"
#include "app/report/where.h"
#include "ir/assumptions.h"
#include "ir/io/loose_uniforms.h"
#include "support/directories.h"
#include "support/files.h"
#include "support/strings.h"

namespace lockstep::audit {

Record to_record(const smt::CheckResult& result, const report::Sources& sources) {
  Record record{std::string(to_string(result.verdict)), result.reason};
  record.vacuous = result.vacuous;
  record.assumptions = join(result.assumptions, "\n");
  for (const std::string& warning : result.warnings) record.details += cat("warning: ", warning, '\n');
  if (result.where) record.details = report::to_text(*result.where, sources);
  if (!result.counterexample) return record;
  record.kind = to_string(result.counterexample->kind);
  if (const auto& parting = result.counterexample->parting; parting && parting->value.contains(" = "))
    record.parting = split(std::string_view(parting->value).substr(parting->value.find(" = ") + 3), ' ')[0];
  record.details = report::to_text(*result.counterexample, sources);
  return record;
}

Record not_checked(const Error& error, std::string verdict) {
  return {error.unsupported ? "unsupported" : std::move(verdict), error.message};
}

int severity(const Record& record) {
  if (record.is_proved()) return record.vacuous ? 1 : 0;
  if (record.verdict == "error") return 4;
  return record.is_finding() ? 3 : 2;
}

std::string folder_for(const std::string& path) {
  return cat(sha256(path).substr(0, 8), '_', path.substr(path.rfind('/') + 1));
}

Assumptions assumptions_for(const Shader& shader, Assumptions all) {
  qualify_loose_uniforms(shader, all);
  std::erase_if(all.ranges, [&](const auto& range) { return !applies_to(range, shader); });
  std::erase_if(all.pins, [&](const auto& pin) { return !applies_to(pin, shader); });
  return all;
}

std::string names_of(const Assumptions& assumptions) {
  std::string names;
  for (const Assumptions::Range& range : assumptions.ranges)
    append(names, range.path, '\n', unqualified(range.path), '\n');
  for (const Assumptions::Pin& pin : assumptions.pins) append(names, pin.constant, '\n');
  return names;
}

void leave_finding(Record& record, const std::string& folder, std::string_view title, std::string_view extension,
                   std::string_view before, std::string_view after) {
  const std::string text =
      cat(title, ": ", record.verdict, ": ", record.reason, '\n',
          record.culprit.empty() ? "" : cat("first guilty: ", record.culprit, '\n'), record.details);
  Result<> done = make_directories(folder);
  for (const auto& [name, bytes] :
       {std::pair(cat("before", extension), before), std::pair(cat("after", extension), after),
        std::pair(cat("report.txt"), std::string_view(text))}) {
    if (done && !bytes.empty()) done = write_file_atomically(cat(folder, '/', name), bytes);
  }
  record.kept = done ? folder : "nothing: " + done.error().message;
}

}  // namespace lockstep::audit
