// Two files that are checked against each other: all of `lockstep check A B`, or one entry of `check DIR DIR`.
#pragma once

#include <string>

#include "app/report/sources.h"
#include "ir/io/io.h"
#include "smt/check.h"

namespace lockstep::audit {

class Pair {
 public:
  // Reads both, at the sizes that `pins` give. See load_specialised().
  Pair(std::string before_path, std::string after_path, LoadOptions loading, std::vector<Assumptions::Pin>& pins);

  const Result<Shader>& before() const { return before_; }
  const Result<Shader>& after() const { return after_; }
  // Why they cannot be checked, if so. A file that is wrong matters more than a feature that we lack.
  Result<> readable() const;

  // These need both to be readable.
  Result<smt::CheckResult> check(smt::CheckOptions options) const;
  report::Sources sources() const;

  // All that the shader was made from: the file, and for source the module that it gave.
  std::string content(bool is_after) const;

 private:
  std::string before_path_;
  std::string after_path_;
  LoadOptions loading_;
  Result<Shader> before_;
  Result<Shader> after_;
};

}  // namespace lockstep::audit
