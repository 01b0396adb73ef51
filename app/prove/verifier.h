// Proves a pipeline one step at a time, each under its own pass's contract, so that a failure names the pass.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "app/report/report.h"
#include "passes/pipeline.h"
#include "smt/check.h"

namespace lockstep::prove {

class Verifier {
 public:
  struct Step {
    std::string pass;
    smt::CheckResult result;
  };

  // `options` gives the assumptions and limits. With `keep_shaders`, the report's cases hold them as text.
  Verifier(smt::CheckOptions options, bool keep_shaders) : options_(std::move(options)), keep_shaders_(keep_shaders) {}

  // Returns false once the pipeline must not go on.
  Result<bool> verify(const passes::StepReport& step);
  // The verdict of the whole: that of the worst step, whose name starts the reason.
  Result<smt::CheckResult> conclude(const Shader& original, const Shader& result) const;

  const std::vector<Step>& steps() const { return steps_; }
  const std::vector<report::Case>& cases() const { return cases_; }
  // The first step with the worst verdict, or null if all were proved.
  const Step* worst() const;
  // For `lockstep run`, if a step was refuted.
  const std::optional<std::string>& inputs_file() const { return inputs_file_; }

 private:
  smt::CheckOptions options_;
  bool keep_shaders_;
  Contract used_;
  std::vector<Step> steps_;
  std::vector<report::Case> cases_;
  std::optional<std::string> inputs_file_;
};

}  // namespace lockstep::prove
