// The Auditor's work on one step of a log of NIR.

#include "app/audit/auditor.h"
#include "app/audit/findings.h"
#include "app/nir/step.h"
#include "app/prove/limits.h"
#include "support/clock.h"
#include "support/strings.h"

namespace lockstep::audit {
namespace {

// The log may be huge or a pipe, so its lines are quoted from the step.
report::Sources sources_of(const nir::Step& step, const std::string& log) {
  return {log, log, {}, {}, [&step](uint32_t number) {
            return std::string(number < step.after->first_line ? step.before->line(number) : step.after->line(number));
          }};
}

Record judge(const nir::Step& step, const std::string& log, smt::CheckOptions options, report::Case* illustration) {
  const double start = monotonic_seconds();
  const Result<nir::StepChecker> checker = nir::StepChecker::read(step, log, log);
  if (!checker) return {"unreadable", checker.error().message};
  if (checker->before() != nullptr) options.assumptions = assumptions_for(*checker->before(), options.assumptions);
  if (!options.dump_directory.empty()) append(options.dump_directory, '/', step.shader, '_', step.number);
  options.seconds_spent = monotonic_seconds() - start;
  const Result<nir::StepResult> checked = checker->check(options);
  if (!checked) return {"error", checked.error().message};
  Record record = to_record(checked->result, sources_of(step, log));
  if (checked->is_skipped) record.verdict = "skipped";
  if (checker->before() != nullptr) record.assumed = names_of(options.assumptions);
  record.check_seconds = monotonic_seconds() - start;
  if (illustration != nullptr) illustration->counterexample = checked->result.counterexample;
  return record;
}

}  // namespace

void Auditor::audit(const nir::Step& step, const std::string& log, const Report& report) const {
  // What quotes lines holds only where the step stands in the same place.
  const std::string anywhere =
      cache_.key({step.pass, step.before->lines, step.after->lines,
                  cat(int{step.may_start_anew}, int{step.has_neighbour}, int{step.may_be_linked})});
  const std::string here = cache_.key({anywhere, cat(log, ':', step.before->first_line, ':', step.after->first_line)});
  std::optional<Record> record = cache_.find(anywhere).or_else([&] { return cache_.find(here); });
  if (!record) {
    const prove::HardLimits limits(settings_.check, [&](const std::string& reason) {
      report({.verdict = "unknown", .reason = reason});
      return 0;
    });
    record = judge(step, log, limits.left(settings_.check), nullptr);
  }
  if (!record->cached && record->verdict != "error")
    cache_.keep(record->is_proved() || record->verdict == "skipped" ? anywhere : here, *record);
  record->culprit = step.pass;
  if (record->is_finding() && !settings_.keep_directory.empty()) {
    leave_finding(*record,
                  cat(settings_.keep_directory, '/', step.shader, '_', step.number, '_', step.after->first_line),
                  cat(log, ':', step.after->first_line), ".nir", step.before->lines, step.after->lines);
  }
  report(*record);
}

void Auditor::illustrate(const nir::Step& step, const std::string& log, report::Case& entry) const {
  judge(step, log, settings_.check, &entry);
  entry.before = step.before->lines;
  entry.after = step.after->lines;
  if (!entry.counterexample || !entry.counterexample->parting) return;
  entry.parting_in_before.emplace_back(step.before->line(entry.counterexample->parting->before.line));
  entry.counterexample->parting->value = step.after->line(entry.counterexample->parting->after.line);
}

}  // namespace lockstep::audit
