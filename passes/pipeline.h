// Runs several passes in a row, once or until none of them finds anything to do.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "passes/pass.h"

namespace lockstep::passes {

struct Pipeline {
  std::vector<Step> steps;
  bool to_fixed_point = false;
};

// What `lockstep opt` runs without `-p`.
Pipeline default_pipeline();

struct StepReport {
  const Step& step;
  const Target& target;  // With the step's overrides. Check the step against this one and `step.pass->contract`.
  const Shader& before;
  const Shader& after;
  bool changed;
  const std::vector<std::string>& notes;
};
// Called after each step. Returning false stops the pipeline.
using StepObserver = std::function<bool(const StepReport&)>;

// Returns whether any step changed the shader.
bool run_pipeline(Shader& shader, const Pipeline& pipeline, const Target& target = {},
                  const StepObserver& observer = nullptr);

}  // namespace lockstep::passes
