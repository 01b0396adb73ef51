// --error-report and what goes with it, for `opt` and `check`.
#pragma once

#include <string>
#include <vector>

#include "app/cli/options.h"
#include "ir/interp/compare/error_report.h"
#include "smt/check.h"

namespace lockstep::cli {

class ErrorFlags {
 public:
  void declare(Options& options);
  bool wanted() const { return wanted_; }
  // Fails if there are images without --error-report.
  Result<> require_consistent() const;

  // With `narrows`, each side holds in 16 bits all that it permits to be.
  Result<ErrorReport> measure(const Shader& before, const Shader& after, const smt::CheckOptions& check,
                              bool narrows) const;

 private:
  struct Texture {
    std::string name;
    std::string path;
    bool is_srgb;
  };

  bool wanted_ = false;
  int samples_ = ErrorReportOptions().samples;
  std::vector<Texture> textures_;
};

}  // namespace lockstep::cli
