#include "tools/cli/report_files.h"

#include "ir/support/files.h"
#include "ir/support/text.h"

namespace lockstep::cli {

void ReportFiles::declare(Options& options) {
  options.text("--junit", "FILE", junit, "Write the verdicts as JUnit XML");
  options.text("--html", "FILE", html, "Write the verdicts as one offline page");
}

Result<> ReportFiles::write(const report::Report& report) const {
  const Result<> wrote_junit = junit.empty() ? Result<>() : write_file_atomically(junit, report::to_junit(report));
  const Result<> wrote_html = html.empty() ? Result<>() : write_file_atomically(html, report::to_html(report));
  return wrote_junit ? wrote_html : wrote_junit;
}

report::Case to_case(std::string name, const smt::CheckResult& result) {
  report::Case entry = {.name = std::move(name),
                        .verdict = std::string(to_string(result.verdict)),
                        .reason = result.reason,
                        .failed = result.verdict == smt::Verdict::kRefuted,
                        .seconds = result.seconds,
                        .counterexample = result.counterexample};
  for (const std::string& assumption : result.assumptions) entry.details += cat("assuming ", assumption, "\n");
  return entry;
}

}  // namespace lockstep::cli
