#include "app/cli/report_files.h"

#include "support/files.h"
#include "support/strings.h"

namespace lockstep::cli {

void ReportFiles::declare(Options& options) {
  options.text("--junit", "OUT", junit, "Write the verdicts as JUnit XML");
  options.text("--html", "OUT", html, "Write the verdicts as one offline page");
}

Result<> ReportFiles::write(const report::Report& report) const {
  const Result<> wrote_junit = junit.empty() ? Result<>() : write_file_atomically(junit, report::to_junit(report));
  const Result<> wrote_html = html.empty() ? Result<>() : write_file_atomically(html, report::to_html(report));
  return wrote_junit ? wrote_html : wrote_junit;
}

}  // namespace lockstep::cli
