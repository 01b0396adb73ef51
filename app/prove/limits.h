// Holds a check, and the reading of its shaders, to --timeout and --memory.
#pragma once

#include <functional>
#include <string>

#include "smt/check.h"
#include "support/clock.h"
#include "support/watchdog.h"

namespace lockstep::prove {

// The checker stops by itself at either limit. If it, or a library under it, goes a tenth further, `give_up` gets the
// reason for an `unknown`, and the process exits with what that returns.
class HardLimits {
 public:
  HardLimits(const smt::CheckOptions& options, std::function<int(const std::string& reason)> give_up);

  // `options`, with what has been spent by now.
  smt::CheckOptions left(smt::CheckOptions options) const;

 private:
  smt::CheckOptions options_;
  double start_ = monotonic_seconds();
  Watchdog watchdog_;
};

}  // namespace lockstep::prove
