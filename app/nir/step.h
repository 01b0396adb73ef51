// Checks one step from a print of a NIR shader to the next. The text leaves things out, and some passes print nothing,
// so a difference is a refutation only if none of that can explain it.
#pragma once

#include <string>
#include <vector>

#include "ir/nir/import.h"
#include "ir/nir/log.h"
#include "smt/check.h"

namespace lockstep::nir {

struct StepResult {
  smt::CheckResult result;
  bool is_skipped = false;  // The step changes what the two prints are compared by; the reason says how.
};

class StepChecker {
 public:
  // Fails if a print is wrong. `step` must outlive the checker.
  static Result<StepChecker> read(const Step& step, const std::string& before_file, const std::string& after_file);

  // Null if a print has what Lockstep lacks.
  const Shader* before() const { return pair_ ? &pair_->front().shader : nullptr; }
  const Shader* after() const { return pair_ ? &pair_->back().shader : nullptr; }

  // Fails only on an assumption that does not fit.
  Result<StepResult> check(smt::CheckOptions options) const;

 private:
  explicit StepChecker(const Step& step) : step_(&step) {}

  const Uses& uses_before() const { return pair_->front().uses; }
  const Uses& uses_after() const { return pair_->back().uses; }
  std::string new_form() const;
  std::string why_it_may_be_skipped() const;
  std::string doubt(const smt::CheckOptions& options) const;
  std::vector<int> sizes_of_drivers(const smt::CheckOptions& options) const;

  const Step* step_;
  std::vector<Print> prints_;
  Result<std::vector<Imported>> pair_;
};

// Two prints outside any log. What would be skipped there is unsupported.
Result<smt::CheckResult> check_prints(std::string before, const std::string& before_file, std::string after,
                                      const std::string& after_file, const smt::CheckOptions& options);

}  // namespace lockstep::nir
