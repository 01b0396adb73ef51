// What a rewrite costs in accuracy, found by sampling. It is a measurement, and no bound.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ir/interp/machine/picture.h"
#include "ir/interp/machine/run.h"
#include "ir/shader.h"
#include "support/result.h"

namespace lockstep {

struct ErrorReportOptions {
  // Inputs are drawn from assumptions.ranges. Without a range, floats come from [0, 1] and integers from 0 to 7.
  RunOptions run = {.fuel = 200'000};
  int samples = 10'000;
  uint64_t seed = 0;
  // What each side holds in 16 bits: `run.narrowing` for BEFORE, and this for AFTER. By default, nothing.
  NarrowingMap after_narrowing = {};
  Pictures pictures = {};  // See show_picture().
};

struct ErrorSample {
  double error = 0;
  Scalar before;
  Scalar after;
  std::vector<NamedValue> inputs;  // What that invocation read. Empty if `error` is 0.
};

struct OutputError {
  std::string name;  // Of one scalar, without the index of a run-time array: "color.x", "dst.lane.f.y".
  int samples = 0;
  ErrorSample absolute;  // The largest, where both results are finite.
  ErrorSample relative;  // The same, where BEFORE's result is not zero.
  int overflows = 0;     // Samples in which BEFORE's result is finite and AFTER's is Inf or NaN.
  ErrorSample overflow;  // The first of them.
};

struct ErrorReport {
  int samples = 0;
  int skipped = 0;                    // Samples on which one of the shaders did not finish.
  int changed_effects = 0;            // Samples in which only one of them discarded, or wrote some place.
  std::vector<std::string> unranged;  // Inputs that were read and have no range.
  std::vector<OutputError> outputs;
};

// Puts a picture behind the texture with that name. Fails unless that is a 2D texture of floats, and no shadow map.
Result<> show_picture(const Shader& before, const std::string& name, Picture picture, ErrorReportOptions& options);

// Fails if a range names no input of `before`, or is empty.
Result<ErrorReport> measure_error(const Shader& before, const Shader& after, const ErrorReportOptions& options);
// A table for the terminal, which says that it is sampled.
std::string to_string(const ErrorReport& report);

}  // namespace lockstep
