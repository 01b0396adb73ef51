// --junit and --html, for every command that ends in verdicts.
#pragma once

#include <string>

#include "app/cli/options.h"
#include "app/report/report.h"
#include "support/result.h"

namespace lockstep::cli {

struct ReportFiles {
  std::string junit;
  std::string html;

  void declare(Options& options);
  bool wanted() const { return !junit.empty() || !html.empty(); }
  Result<> write(const report::Report& report) const;
};

}  // namespace lockstep::cli
