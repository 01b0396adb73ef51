// --junit and --html, for every command that ends in verdicts.
#pragma once

#include <string>

#include "ir/support/result.h"
#include "smt/check.h"
#include "tools/cli/options.h"
#include "tools/report/report.h"

namespace lockstep::cli {

struct ReportFiles {
  std::string junit;
  std::string html;

  void declare(Options& options);
  bool wanted() const { return !junit.empty() || !html.empty(); }
  Result<> write(const report::Report& report) const;
};

// Only `refuted` counts as failed.
report::Case to_case(std::string name, const smt::CheckResult& result);

}  // namespace lockstep::cli
